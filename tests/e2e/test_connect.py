"""Spark Connect 4.1: several users' sessions on one server."""

import os
import socket
import subprocess

import pytest

from tests.e2e.driver import ROWS, Driver, RemoteError, Spark, eventually, stop_group
from tests.support.cli import run

pytestmark = pytest.mark.java
SPARK = Spark("4.1")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def client(running_lakehouse, tmp_path_factory):
    """The server's managed block has `Finance-EU`, under a shared identity."""
    lakehouse, folder = running_lakehouse, tmp_path_factory.mktemp("connect")
    lakehouse.reset()
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    binding = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": port}
    environment = {**SPARK.environment(folder, binding), **lakehouse.environment, **lakehouse.aws_environment}
    shared = {"LAKEWIRE_CATALOG_AUTH__TOKEN": "env:SHARED_TOKEN", "SHARED_TOKEN": lakehouse.tokens.mint("shared")}
    words = ["--update", folder / "conf" / "spark-defaults.conf", "--spark-home", SPARK.home, "--include", "Finance-EU"]
    assert run(SPARK.command("lakewire"), "conf", *words, env=environment | shared, timeout=900).code == 0
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(
            [SPARK.command("spark-submit"), "--class", main, "spark-internal"],
            env={**os.environ, **environment, "SHARED_TOKEN": shared["SHARED_TOKEN"]},
            cwd=folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        eventually(lambda: listens(port), 180)
        environment |= {"LAKEWIRE_EXCLUDE": "on_s3,vended", "LAKEWIRE_LANCE__ENABLED": "false"}
        with Driver(SPARK, folder, environment) as driver:
            driver("connect = lambda: SparkSession.builder.remote(url).create()", url=f"sc://127.0.0.1:{port}")
            driver("as_user = lambda name, token: lambda _: lakewire.SessionContext(name, name, {'token': token})")
            yield driver
            stop_group(driver.process)  # At exit, gRPC can wait without end for the sessions that were left open.
    finally:
        stop_group(server)


def users_of(lakehouse, client, code):
    lakehouse.gravitino.requests.clear()
    client(code)
    return {request.user for request in lakehouse.gravitino.requests}


def test_register_and_the_builder_work_over_connect(client, lakehouse):
    client("spark = connect(); spark.conf.set('spark.sql.redaction.options.regex', 'my-own-pattern')")

    first = client("summary(lakewire.register(spark, headers={'X-Api-Key': 'marker-api-key'}))")
    assert client("round_trip(spark, 'sales')") == ROWS
    second = client("summary(lakewire.register(spark, headers={'X-Api-Key': 'marker-api-key'}))")

    assert ("sales" in first["added"], first["needs_restart"]) == (True, {})
    assert (second["added"], second["needs_restart"]) == ([], {})
    assert "marker-api-key" not in str(client("rows(spark, 'SET')"))
    client("spark.conf.set('spark.my-own-pattern', 'hidden-by-the-user')")
    assert "hidden-by-the-user" not in str(client("rows(spark, 'SET')"))
    assert "event log" in client.warnings()
    assert client("round_trip(lakewire.configure(SparkSession.builder.remote(url)).create(), 'sales')") == ROWS


def test_pattern_that_connect_hides_is_kept_with_a_warning(client, lakehouse):
    client("spark = connect(); spark.conf.set('spark.sql.redaction.options.regex', 'secret|mine')")

    client("lakewire.register(spark, headers={'X-Api-Key': 'k'}); spark.conf.set('spark.mine', 'hidden-by-the-user')")

    assert "header[.]X-Api-Key$ to it" in client.warnings()
    assert "hidden-by-the-user" not in str(client("rows(spark, 'SET')"))


def test_keys_that_connect_hides_are_still_the_users(client, lakehouse):
    client("spark = connect(); spark.conf.set('spark.sql.catalog.sales.token', 'mine')")
    client("spark.conf.set('spark.sql.defaultCatalog', 'sales')")

    assert "sales" in client("lakewire.register(spark).added")

    assert client("spark.conf.get('spark.sql.catalog.sales.rest.auth.type', None)") is None
    client("spark.conf.unset('spark.sql.catalog.sales')")
    assert client("lakewire.register(spark).added") == ["sales"]


def test_two_users_see_their_own_catalogs_as_themselves(client, lakehouse):
    lakehouse.gravitino.auth = "oauth"
    lakehouse.gravitino.show("late")
    lakehouse.gravitino.grants = {"alice": ["sales"], "bob": ["late", "Finance-EU"]}
    client("alice, bob = connect(), connect()", **{f"{u}_token": lakehouse.tokens.mint(u) for u in ("alice", "bob")})

    assert client("lakewire.register(alice, context=as_user('alice', alice_token)).added") == ["sales"]
    assert client("lakewire.register(bob, context=as_user('bob', bob_token)).added") == ["Finance-EU", "late"]

    assert users_of(lakehouse, client, "round_trip(alice, 'sales')") == {"alice"}
    assert users_of(lakehouse, client, "round_trip(bob, 'late'); round_trip(bob, 'Finance-EU')") == {"bob"}
    assert client(
        "[alice.conf.get('spark.sql.catalog.late', None), bob.conf.get('spark.sql.catalog.sales', None)]"
    ) == [None, None]
    with pytest.raises(RemoteError, match="'alice' is not authorized"):
        client("rows(alice, 'SHOW NAMESPACES IN `Finance-EU`')")
    assert client("lakewire.register(bob, context=as_user('bob', bob_token)).added") == []


def test_catalog_already_loaded_as_the_shared_user_is_an_error(client, lakehouse):
    lakehouse.gravitino.auth = "oauth"
    assert users_of(lakehouse, client, "spark = connect(); rows(spark, 'SHOW NAMESPACES IN `Finance-EU`')") == {
        "shared"
    }

    with pytest.raises(RemoteError, match="already loaded Finance-EU with another identity"):
        client("lakewire.register(spark, context=as_user('bob', token))", token=lakehouse.tokens.mint("bob"))

    assert client("spark.conf.get('spark.sql.catalog.sales', None)") is None


def test_default_catalog_from_the_block_gets_the_users_identity(client, lakehouse):
    lakehouse.gravitino.auth = "oauth"
    client(
        "spark = connect(); spark.conf.set('spark.sql.defaultCatalog', 'Finance-EU')",
        token=lakehouse.tokens.mint("bob"),
    )

    code = "lakewire.register(spark, context=as_user('bob', token)); rows(spark, 'SHOW NAMESPACES')"

    assert users_of(lakehouse, client, code) == {"bob"}


def test_watch_adds_catalogs_and_says_that_it_cannot_reload(client, lakehouse):
    client("import threading; warnings.clear(); spark = connect(); lakewire.register(spark, watch=0.3)")
    lakehouse.gravitino.show("late")

    eventually(lambda: client("spark.conf.get('spark.sql.catalog.late', None)"))

    assert "allows no reload" in client.warnings()
    client("spark.stop()")
    eventually(lambda: not client("'lakewire-watch' in str(threading.enumerate())"))


def test_dropped_session_goes_at_once_and_not_in_a_later_garbage_collection(client):
    client("import gc, weakref; gc.collect(); gc.disable(); spark = connect(); dropped = weakref.ref(spark)")
    try:
        client("lakewire.register(spark, watch=60); lakewire.register(spark, exclude=['sales']); spark = connect()")

        assert client("dropped() is None")
    finally:
        client("gc.enable()")
