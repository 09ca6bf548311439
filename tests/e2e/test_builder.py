"""`configure` and `session`, from a plain `pip install pyspark`."""

import pytest

from tests.e2e.driver import ROWS, Spark, event_log
from tests.e2e.leaks import command_lines, files_holding
from tests.support.sparkhome import jar

pytestmark = pytest.mark.java
SEES = "spark._jvm.Thread.currentThread().getContextClassLoader().getResource(name + '.class') is not None"


def test_builder_adds_to_what_the_user_set_and_keeps_secrets(spark, start, lakehouse, tmp_path):
    lakehouse.gravitino.auth = "oauth"
    (secret_file := tmp_path.with_suffix(".secret")).write_text(lakehouse.tokens.credential())
    auth = {"type": "oauth2", "token_url": lakehouse.tokens.url, "credential": f"file:{secret_file}"}
    defaults = {"spark.sql.extensions": "com.acme.Extension", "spark.redaction.regex": "mine", **event_log(tmp_path)}
    env = {"PYSPARK_SUBMIT_ARGS": f"--jars {jar(tmp_path / 'own.jar', 'Own')} pyspark-shell", "TEST_DEBUG": "1"}

    with start(spark, defaults, env) as driver:
        driver("builder = lakewire.configure(SparkSession.builder, auth=auth, exclude=['on_s3', 'vended'])", auth=auth)
        driver("spark = builder.config('spark.sql.catalog.sales.cache-enabled', 'false').getOrCreate()")
        driver("table = make_table(spark, 'sales'); spark.sql(f'ALTER TABLE {table} ADD PARTITION FIELD id')")
        assert driver("round_trip(spark.newSession(), 'Finance-EU')") == ROWS
        if spark.has_lance:
            assert driver("round_trip(spark.newSession(), 'vectors', 'lance')") == ROWS
            assert "the token of vectors is fixed and expires at" in driver.warnings()
        assert driver(SEES, name="Own")
        assert driver("spark.conf.get('spark.sql.extensions')").startswith("com.acme.Extension,org.apache.iceberg")
        assert driver("spark.conf.get('spark.redaction.regex')").startswith("mine|")
        assert driver("spark.conf.get('spark.sql.catalog.sales.cache-enabled')") == "false"
        assert driver("os.environ['PYSPARK_SUBMIT_ARGS']") == env["PYSPARK_SUBMIT_ARGS"]

        again = driver("summary(lakewire.register(spark, auth=auth, exclude=['on_s3', 'vended']))")
        assert (again["added"], again["removed"]) == ([], [])
        assert driver("lakewire.session(auth=auth, exclude=['on_s3', 'vended']) is spark")
        secrets = [lakehouse.tokens.clients["spark"], *lakehouse.tokens.issued]
        shown = command_lines(driver.process) + str(driver("rows(spark, 'SET')"))
        assert [secret for secret in secrets if secret in shown] == []
        driver("spark.stop()")
    assert files_holding(secrets, tmp_path) == []


def test_under_plain_spark_submit_a_missing_jar_skips_its_format(start, jars_for, lakehouse):
    spark = Spark("3.5")
    runtime = next(path for path in jars_for(spark).split(",") if "iceberg-spark-runtime" in path)
    launcher = [spark.command("spark-submit"), "--jars", runtime, "--conf", "spark.sql.extensions=com.acme.Extension"]

    with start(spark, launcher=launcher) as driver:
        driver("spark = lakewire.session()")

        assert driver("round_trip(spark, 'sales')") == ROWS
        assert driver("spark.conf.get('spark.sql.extensions')").startswith("com.acme.Extension,org.apache.iceberg")
        assert driver("spark.conf.get('spark.sql.catalog.vectors', None)") is None
        skips = [line for line in driver.warnings().splitlines() if "lakewire-submit" in line]
        assert [line.partition(":")[0] for line in skips] == ["skipped on_s3 and vended", "skipped vectors"]
        assert {request.user for request in lakehouse.gravitino.requests} == {"tester"}
        assert set(driver("lakewire.register(spark).needs_restart")) >= {"lance"}
