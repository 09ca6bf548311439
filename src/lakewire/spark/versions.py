"""Which builds exist, and what they pair with. This is data: a new release is one more row."""

from typing import NamedTuple

from lakewire.spark.installation import Version


class Library(NamedTuple):
    """`marker` is a class that only it holds; `file_name` matches its jar where that cannot be opened."""

    label: str
    marker: str
    file_name: str


class IcebergRelease(NamedTuple):
    version: str
    first_spark: Version
    last_spark: Version
    least_java: int


class LanceLine(NamedTuple):
    """`library.marker` is the catalog class. `since_server` is the first Gravitino that the line pairs with."""

    library: Library
    group: str
    version: str
    first_spark: Version
    last_spark: Version
    since_server: Version
    extension: str | None
    header_prefix: str
    reads_storage_keys: bool


ICEBERG = Library("Iceberg's Spark runtime", "org.apache.iceberg.spark.SparkCatalog", "iceberg-spark-runtime")
ICEBERG_EXTENSION = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
# Newest first.
ICEBERG_RELEASES = (
    IcebergRelease("1.12.0", (3, 5), (4, 1), 17),
    IcebergRelease("1.11.0", (3, 4), (4, 1), 17),
    IcebergRelease("1.10.2", (3, 4), (4, 0), 11),
    IcebergRelease("1.8.1", (3, 3), (3, 5), 11),
    IcebergRelease("1.6.1", (3, 3), (3, 5), 8),
)
ICEBERG_AUTH_TYPE_SINCE = (1, 9)
ICEBERG_TOKEN_EXCHANGE_SWITCH_SINCE = (1, 10)

# The label of each is its artifact, which has the runtime's version.
_AWS = Library("iceberg-aws-bundle", "software.amazon.awssdk.services.s3.S3Client", r"iceberg-aws-bundle|awssdk_bundle")
_GCP = Library("iceberg-gcp-bundle", "com.google.cloud.storage.Storage", "iceberg-gcp-bundle")
_AZURE = Library(
    "iceberg-azure-bundle", "com.azure.storage.file.datalake.DataLakeFileSystemClient", "iceberg-azure-bundle"
)
S3_SCHEMES = ("s3", "s3a", "s3n")
AZURE_SCHEMES = ("abfs", "abfss", "wasb", "wasbs")
ICEBERG_BUNDLES = {**dict.fromkeys(S3_SCHEMES, _AWS), "gs": _GCP, **dict.fromkeys(AZURE_SCHEMES, _AZURE)}

_OLD_LANCE_NAME = r"com\.lancedb_lance-spark|lance-spark.*-0\.0\.(\d|1[0-5])\b"
# Newest first.
LANCE_LINES = (
    LanceLine(
        Library(
            "Lance's Spark bundle",
            "org.lance.spark.LanceNamespaceSparkCatalog",
            rf"org\.lance_lance-spark|^(?!.*({_OLD_LANCE_NAME})).*lance-spark",
        ),
        group="org.lance",
        version="0.5.1",
        first_spark=(3, 4),
        last_spark=(4, 1),
        since_server=(1, 3),
        extension="org.lance.spark.extensions.LanceSparkSessionExtensions",
        header_prefix="header.",
        reads_storage_keys=True,
    ),
    LanceLine(
        Library("Lance's Spark bundle", "com.lancedb.lance.spark.LanceNamespaceSparkCatalog", _OLD_LANCE_NAME),
        group="com.lancedb",
        version="0.0.14",
        first_spark=(3, 4),
        last_spark=(4, 0),
        since_server=(0,),
        extension=None,
        header_prefix="headers.",
        reads_storage_keys=False,
    ),
)

S3A = Library("Hadoop's S3A", "org.apache.hadoop.fs.s3a.S3AFileSystem", "hadoop-aws")
EMRFS = Library("EMR's S3 file system", "com.amazon.ws.emr.hadoop.fs.EmrFileSystem", "emrfs-hadoop-assembly")
# The SDK that hadoop-aws needs, by its artifact's group. Iceberg's own bundle lacks the transfer manager.
AWS_SDKS = {
    "com.amazonaws": Library("the AWS SDK", "com.amazonaws.services.s3.AmazonS3", "aws-java-sdk"),
    "software.amazon.awssdk": Library(
        "the AWS SDK", "software.amazon.awssdk.transfer.s3.S3TransferManager", r"(^|awssdk_)bundle-2"
    ),
}
_SDK_1 = "com.amazonaws:aws-java-sdk-bundle:"
_SDK_2 = "software.amazon.awssdk:bundle:"
_ACCELERATOR = "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:"
# What each hadoop-aws is built against.
HADOOP_AWS_NEEDS = {
    "3.3.2": (_SDK_1 + "1.11.1026",),
    "3.3.4": (_SDK_1 + "1.12.262",),
    "3.3.6": (_SDK_1 + "1.12.367",),
    "3.4.0": (_SDK_2 + "2.23.19",),
    "3.4.1": (_SDK_2 + "2.24.6",),
    "3.4.2": (_SDK_2 + "2.29.52", _ACCELERATOR + "1.2.1"),
    "3.4.3": (_SDK_2 + "2.35.4", _ACCELERATOR + "1.3.1"),
}
# The Hadoop in Apache's own builds, for a Spark that lakewire cannot look at.
HADOOP_OF_SPARK = {"3.3": "3.3.2", "3.4": "3.3.4", "3.5": "3.3.4", "4.0": "3.4.1", "4.1": "3.4.2"}

SPARK_MINORS = ((3, 3), (3, 4), (3, 5), (4, 0), (4, 1))
ASSUMED_SPARK = (3, 5)
ASSUMED_JAVA = 17
SPARK_EXPANDS_VARIABLES_SINCE = (4, 1)
