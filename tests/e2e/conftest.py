import pytest

from tests.e2e.driver import Driver, Spark
from tests.stack.lakehouse import Lakehouse
from tests.support.cli import run


@pytest.fixture(scope="session")
def running_lakehouse():
    with Lakehouse() as running:
        yield running


@pytest.fixture
def lakehouse(running_lakehouse):
    running_lakehouse.reset()
    return running_lakehouse


@pytest.fixture(scope="module", params=["3.5", "4.1"])
def spark(request):
    return Spark(request.param)


@pytest.fixture
def variables(lakehouse):
    """What points lakewire at the lakehouse, and keeps AWS's clients on this machine."""
    return {**lakehouse.environment, **lakehouse.aws_environment}


@pytest.fixture
def start(tmp_path, variables):
    """Starts a driver process with these Spark defaults and further variables."""

    def start(spark, conf=None, env=None, launcher=None):
        return Driver(spark, tmp_path, {**variables, **spark.environment(tmp_path, conf), **(env or {})}, launcher)

    return start


@pytest.fixture(scope="session")
def jars_for(running_lakehouse, tmp_path_factory):
    """The value of `spark.jars` that a Spark needs for the lakehouse, from `lakewire jars --into`."""
    fetched = {}

    def jars_for(spark):
        if spark not in fetched:
            running_lakehouse.reset()
            folder = tmp_path_factory.mktemp("jars")
            words = ["jars", "--into", folder, "--spark-home", spark.home]
            done = run(spark.command("lakewire"), *words, env=running_lakehouse.environment, timeout=900)
            assert done.code == 0, done.err
            fetched[spark] = ",".join(map(str, sorted(folder.iterdir())))
        return fetched[spark]

    return jars_for
