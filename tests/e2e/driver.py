"""A Spark driver in a process of its own, which a test steers line by line."""

import json
import os
import select
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

ROWS = [[1, "one"], [2, "two"]]
REMOTE = Path(__file__).with_name("remote.py")
QUICK = {
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


class RemoteError(Exception):
    """The driver's traceback."""


@dataclass(frozen=True)
class Spark:
    """An environment with lakewire and one pyspark in it."""

    version: str

    @property
    def python(self):
        if self.version == "3.5":
            return Path(sys.executable)
        if "TEST_SPARK4_PYTHON" not in os.environ:
            pytest.fail("set TEST_SPARK4_PYTHON to a Python with lakewire and pyspark[connect] 4.1.", pytrace=False)
        return Path(os.environ["TEST_SPARK4_PYTHON"])

    @property
    def home(self):
        return next(self.python.parents[1].glob("lib/python*/site-packages/pyspark"))

    @property
    def has_lance(self):
        """The Lance client that pairs with the sandbox is built for Spark 3.5."""
        return self.version == "3.5"

    def command(self, name):
        return self.python.with_name(name)

    def environment(self, folder, conf=None):
        """Variables for a Spark that keeps its files in `folder` and has these defaults."""
        for name in ("conf", "tmp", "events"):
            (folder / name).mkdir(exist_ok=True)
        defaults = {
            **QUICK,
            "spark.local.dir": folder / "tmp",
            "spark.sql.warehouse.dir": folder / "db",
            **(conf or {}),
        }
        (folder / "conf" / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in defaults.items()))
        return {
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "SPARK_CONF_DIR": str(folder / "conf"),
            "TMPDIR": str(folder / "tmp"),
        }


def event_log(folder):
    """Defaults for an event log in `folder` that can be searched as text."""
    return {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": folder / "events",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }


class Driver:
    """Calling it runs code there, with the keyword arguments as variables. `launcher` replaces plain Python."""

    def __init__(self, spark, folder, environment, launcher=None):
        self.spark, self.folder, self.log = spark, folder, folder / "driver.log"
        self._environment = {**os.environ, **environment}
        self._launcher = launcher or [spark.python]

    def __enter__(self):
        # Named pipes, because spark-submit passes no descriptor on to its Python.
        requests, answers = self.folder / "requests", self.folder / "answers"
        self._pipes = []
        for path in (requests, answers):
            os.mkfifo(path)
            self._pipes.append(os.fdopen(os.open(path, os.O_RDWR), "r+b", buffering=0))
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, [*self._launcher, REMOTE, requests, answers])),
                env=self._environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def __call__(self, code, **values):
        self._pipes[0].write(json.dumps([textwrap.dedent(code), values], default=str).encode() + b"\n")
        text, deadline = b"", time.monotonic() + 600
        while not text.endswith(b"\n"):
            if select.select([self._pipes[1]], [], [], 1)[0]:
                text += self._pipes[1].read(1 << 20)
            elif self.process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"the driver gave no answer:\n{self.log.read_text()[-4000:]}")
        answer = json.loads(text)
        if "error" in answer:
            raise RemoteError(answer["error"][:6000])
        return answer["value"]

    def warnings(self):
        """Those since the last call."""
        return "\n".join(self("taken = warnings[:]; warnings.clear(); taken"))

    def __exit__(self, *_):
        for pipe in self._pipes:
            pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        stop_group(self.process)
        for name in ("requests", "answers"):
            (self.folder / name).unlink()


def stop_group(process):
    """End a process that was started in a session of its own, with its JVM and executors."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.2)
