"""Starting the real servers: Apache Iceberg's REST catalog in a JVM, and Lance's from pylance."""

import importlib.util
import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from lakewire.errors import ServerError, SettingsError
from lakewire.sandbox.catalogs import GENERIC, ICEBERG, SandboxCatalog
from lakewire.sandbox.gravitino import Backends
from lakewire.sandbox.web import HOST, call
from lakewire.sandbox.workspace import Child, Workspace
from lakewire.spark.installation import Installation, find_installation, java_version
from lakewire.spark.ivy import Artifact, Ivy, cache_directory

_LEAST_JAVA = 17
_ICEBERG, _JETTY = "1.11.0", "12.1.8"
_JARS = (
    *(f"org.apache.iceberg:iceberg-{part}:{_ICEBERG}" for part in ("core", "api", "common", "bundled-guava")),
    f"org.apache.iceberg:iceberg-core:{_ICEBERG}:tests",  # Iceberg publishes its REST servlet only here.
    *(f"org.eclipse.jetty:jetty-{part}:{_JETTY}" for part in ("server", "http", "io", "util", "security", "session")),
    f"org.eclipse.jetty.ee10:jetty-ee10-servlet:{_JETTY}",
    "jakarta.servlet:jakarta.servlet-api:6.0.0",
    "org.xerial:sqlite-jdbc:3.50.3.0",
    "com.github.ben-manes.caffeine:caffeine:2.9.3",
    "org.apache.httpcomponents.core5:httpcore5:5.4",
    "dev.failsafe:failsafe:3.3.2",
)
_S3_JARS = (f"org.apache.iceberg:iceberg-aws:{_ICEBERG}", f"org.apache.iceberg:iceberg-aws-bundle:{_ICEBERG}")
_INSTALL = 'in lakewire\'s source directory, run: pip install ".[demo]"'
_LANCE_SERVER = """
import os, sys
from lance.namespace import RestAdapter

with RestAdapter("dir", {"root": sys.argv[1]}, host=sys.argv[2], port=0) as server:
    print("ready:", server.port, flush=True)
    sys.stdin.read()
    os._exit(0)
"""


def start_backends(workspace: Workspace, catalogs: Sequence[SandboxCatalog]) -> Backends:
    """Start only the servers that these catalogs need, side by side."""
    iceberg = [catalog for catalog in catalogs if catalog.provider == ICEBERG]
    lance = [catalog for catalog in catalogs if catalog.provider == GENERIC]
    if lance and importlib.util.find_spec("lance") is None:
        raise SettingsError("the sandbox needs pylance for its Lance server, and it is not installed.", _INSTALL)
    jvm = _start_iceberg(workspace, iceberg) if iceberg else None
    lance_port = _run_lance(workspace, lance) if lance else None
    return Backends(jvm.ready() if jvm else {}, lance_port)


def _spark() -> Installation:
    """Its jars supply Hadoop, Jackson, Ivy and a Java compiler, so no JDK is needed."""
    spark = find_installation()
    if spark is None or spark.jar("janino-*.jar") is None:
        raise SettingsError("the sandbox runs its Iceberg server on pyspark's jars, and found none.", _INSTALL)
    hint = f"install Java {_LEAST_JAVA}, or set JAVA_HOME."
    if spark.java is None:
        raise SettingsError("the sandbox needs Java for its Iceberg server, and found none.", hint)
    if (version := java_version(spark.java)) and version < _LEAST_JAVA:
        raise SettingsError(f"the sandbox's Iceberg server cannot run on Java {version} ({spark.java}).", hint)
    return spark


def _start_iceberg(workspace: Workspace, catalogs: list[SandboxCatalog]) -> Child:
    spark = _spark()
    on_s3 = any(catalog.backend.get("warehouse", "").startswith("s3") for catalog in catalogs)
    artifacts = [Artifact.parse(coordinate) for coordinate in (*_JARS, *(_S3_JARS if on_s3 else ()))]
    ivy = Ivy(spark, cache_directory())
    if missing := ivy.missing(artifacts):
        logging.getLogger("lakewire").warning(
            "downloading %d jars for the sandbox's Iceberg REST server, once, into %s.", len(missing), ivy.cache
        )
    class_path = os.pathsep.join(map(str, [*ivy.fetch(artifacts), spark.home.absolute() / "jars" / "*"]))
    root = workspace.directory
    # Folders are numbered because `Sales` and `sales` are two catalogs, and on macOS one folder.
    settings = {
        catalog.name: {
            "uri": f"jdbc:sqlite:{root}/iceberg-{number}.db",
            "jdbc.schema-version": "V1",
            "clients": "1",  # SQLite locks its whole file.
            "warehouse": f"file:{root}/iceberg-{number}",
            **catalog.backend,
        }
        for number, catalog in enumerate(catalogs)
    }
    (root / "catalogs.json").write_text(json.dumps(settings))
    # The first two keep the JVM's own files out of the system's temporary directory; the rest make it start faster.
    options = [f"-Djava.io.tmpdir={root}", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    program = ["org.codehaus.janino.SimpleCompiler", str(Path(__file__).with_name("Serve.java")), "Serve"]
    return workspace.start("Iceberg", [str(spark.java), *options, "-cp", class_path, *program, "catalogs.json", HOST])


def _run_lance(workspace: Workspace, catalogs: list[SandboxCatalog]) -> int:
    command = [sys.executable, "-c", _LANCE_SERVER, str(workspace.directory / "lance-tables"), HOST]
    port = int(workspace.start("Lance", command).ready())
    for catalog in catalogs:
        created = call(port, "POST", f"/v1/namespace/{quote(catalog.name)}/create", b"{}")
        if created.status >= 300:
            raise ServerError(f"the sandbox's Lance server refused the catalog {catalog.name}: {created.body.decode()}")
    return port
