"""The yardstick: `lakewire conf`'s job, done with Gravitino's official Python client."""

import os

from gravitino import GravitinoClient

client = GravitinoClient(os.environ["LAKEWIRE_URI"], os.environ["LAKEWIRE_METALAKE"], check_version=False)
lines = ["spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"]
for catalog in sorted(client.list_catalogs_info(), key=lambda catalog: catalog.name()):
    if catalog.provider() == "lakehouse-iceberg":
        key = f"spark.sql.catalog.{catalog.name()}"
        lines += [f"{key}=org.apache.iceberg.spark.SparkCatalog", f"{key}.type=rest"]
        lines += [f"{key}.uri={os.environ['LAKEWIRE_ICEBERG__URI']}", f"{key}.warehouse={catalog.name()}"]
print("\n".join(lines))
