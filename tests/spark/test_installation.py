import pytest

from lakewire.spark.installation import Build, conf_directory, find_installation
from tests.support.sparkhome import java_home, spark_home


@pytest.mark.parametrize(("release", "java"), [("1.8.0_392", 8), ("21.0.2", 21)])
def test_build_is_read_from_file_names(release, java, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(java_home(tmp_path / "jdk", release)))

    found = find_installation(spark_home(tmp_path / "spark", "3.5.1-amzn-0", "2.13", "3.3.6-amzn-3"))

    assert found.build == Build((3, 5, 1), "2.13", java, "3.3.6")


def test_spark_env_can_move_the_conf_directory(tmp_path):
    home = spark_home(tmp_path)
    (home / "conf" / "spark-env.sh").write_text('echo noise\nSPARK_CONF_DIR="$SPARK_HOME/other conf"\n')

    assert conf_directory(find_installation(home)) == home / "other conf"


def test_spark_home_beats_pips(tmp_path, monkeypatch):
    assert find_installation().home.name == "pyspark"
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))

    assert find_installation().home == tmp_path
