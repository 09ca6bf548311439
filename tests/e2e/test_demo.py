import signal
import subprocess

import pytest

from tests.support.cli import run

pytestmark = pytest.mark.java


def test_demo_joins_three_catalogs_and_leaves_nothing_behind(tmp_path):
    done = run("lakewire", "demo", env={"TMPDIR": tmp_path, "LAKEWIRE_URI": "ignored"}, cwd=tmp_path, timeout=900)

    assert done.code == 0, done.err
    assert "spark.sql.catalog.vectors.parent=vectors" in done.out
    assert "|oar |47.50  |[0.5, 0.25]|" in done.out
    assert list(tmp_path.iterdir()) == []


def test_sandbox_prints_the_variables_that_point_at_it(tmp_path):
    with subprocess.Popen(["lakewire", "sandbox"], stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            exports = "".join(sandbox.stdout.readline() for _ in range(4))
            done = run("sh", "-c", f"{exports}lakewire list --format json")
        finally:
            sandbox.send_signal(signal.SIGINT)

    assert [entry["spark_name"] for entry in done.json["catalogs"]] == ["Finance-EU", None, "sales", "vectors"]
    assert sandbox.returncode == 130
