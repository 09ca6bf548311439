"""A DAG whose jobs get the catalogs at launch. Parsing it makes no request, and does not import lakewire.

On each worker: install lakewire, run `lakewire shim /opt/lakewire/bin`, and put that directory first on the PATH.
Airflow insists on the name spark-submit, and so runs the shim.
The settings are lakewire.yaml in Spark's conf directory.
"""

from datetime import datetime

from airflow import DAG
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator

with DAG("lake_etl", start_date=datetime(2026, 1, 1), schedule="@daily", catchup=False):
    SparkSubmitOperator(
        task_id="etl",
        application="/opt/jobs/etl.py",
        conn_id="spark_default",
        # A job's own keys beat lakewire.yaml.
        conf={"spark.sql.gravitino.metalake": "lake", "spark.sql.gravitino.lance.enableRestAccess": "false"},
    )
