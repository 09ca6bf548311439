"""lakewire as users get it: from a wheel or a git URL, into an empty environment outside the checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.e2e.driver import Spark
from tests.support.cli import run

pytestmark = pytest.mark.java
ROOT = Path(__file__).parents[2]
JOB = """
import sys, lakewire
spark = lakewire.session(include=["sales"])
spark.sql(f"CREATE NAMESPACE sales.{sys.argv[1]}")
spark.sql(f"CREATE TABLE sales.{sys.argv[1]}.t AS SELECT 42 AS answer")
print(spark.table(f"sales.{sys.argv[1]}.t").first().answer)
"""


def succeed(*words, **options):
    done = run(*words, timeout=900, **options)
    assert done.code == 0, done.err
    return done.out


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Both are made from the working tree, committed or not."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", copy / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    commit = ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "-m", "All"]
    for words in (["init"], ["add", "."], commit):
        succeed("git", *words, cwd=copy)
    succeed(sys.executable, "-m", "build", "--wheel", cwd=copy)
    return {"wheel": next((copy / "dist").glob("*.whl")), "git": f"git+{copy.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize(("python", "pyspark"), [("OLDEST", "3.5"), ("NEWEST", "4.1")])
def test_installed_package_does_the_main_job(source, python, pyspark, sources, variables, tmp_path):
    if f"TEST_{python}_PYTHON" not in os.environ:
        pytest.fail(f"set TEST_{python}_PYTHON, as scripts/test does.", pytrace=False)
    scripts = tmp_path / "env" / "bin"
    succeed(os.environ[f"TEST_{python}_PYTHON"], "-m", "venv", "--without-pip", scripts.parent)
    install = [sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-compile"]
    options = {
        "env": variables | Spark("3.5").environment(tmp_path) | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"},
        "cwd": tmp_path,
    }

    succeed(*install, sources[source])
    assert "spark.sql.catalog.sales.warehouse=sales" in succeed(scripts / "lakewire", "conf", **options)
    assert "needs pyspark" in run(scripts / "python", "-c", JOB, **options).err
    installed = next(scripts.parent.glob("lib/*/site-packages/lakewire"))
    assert (installed / "py.typed").exists() and (installed / "sandbox" / "Serve.java").exists()

    # pyspark is pure Python beside its jars, so linking it spares a minute of unpacking.
    for package in ("pyspark", "py4j"):
        installed.with_name(package).symlink_to(Spark(pyspark).home.with_name(package))
    assert succeed(scripts / "python", "-c", JOB, f"{source}_{python}", **options).splitlines()[-1] == "42"
    shutil.rmtree(scripts.parent)
