"""Searching for a secret wherever it must not be."""

import os
import subprocess
from pathlib import Path


def command_lines(process):
    """Those of a process that was started in a session of its own, and of all that it started."""
    listing = subprocess.run(["ps", "-Aww", "-o", "pgid=,args="], capture_output=True, text=True, check=True).stdout
    lines = [line for line in listing.splitlines() if line.split()[0] == str(process.pid)]
    assert any("java" in line for line in lines)
    return "\n".join(lines)


def files_holding(secrets, folder):
    """Among the files in `folder` and lakewire's cached inventories. Jars are left out for their size."""
    paths = [*folder.rglob("*"), *Path(os.environ["LAKEWIRE_CACHE_DIR"], "inventories").rglob("*")]
    texts = {path: path.read_bytes() for path in paths if path.is_file() and path.suffix != ".jar"}
    assert any(b"SparkListenerJobStart" in text for text in texts.values()), "there is no event log to search"
    return [path for path, text in texts.items() if any(secret.encode() in text for secret in secrets)]
