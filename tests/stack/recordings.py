"""Replaying a real Gravitino's recorded requests against the stand-in, and comparing the answers."""

import json
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from lakewire.sandbox.catalogs import SandboxCatalog

# Java stack traces, and fields that are optional.
_IGNORED = {"stack", "detail", "instance", "comment"}


def load(name):
    return json.loads((Path(__file__).parents[1] / "recordings" / f"gravitino-{name}.json").read_text())


def catalogs_in(listing):
    entries = listing["response"]["body"]["catalogs"]
    return [SandboxCatalog(entry["name"], entry["provider"], entry["properties"]) for entry in entries]


def replay(gravitino, case, headers=None):
    """The stand-in's answer to the case's request, in the form of a recorded response."""
    uri = {"api": gravitino.uri, "iceberg": gravitino.iceberg_uri, "lance": gravitino.lance_uri}[case["service"]]
    request = case["request"]
    body = json.dumps(request["body"]) if request.get("body") is not None else None
    with closing(HTTPConnection(urlsplit(uri).netloc, timeout=30)) as connection:
        connection.request(request["method"], request["path"], body, request["headers"] | (headers or {}))
        response = connection.getresponse()
        content_type, text = response.getheader("Content-Type"), response.read().decode()
    body = json.loads(text) if "json" in (content_type or "") else text
    return {"status": response.status, "headers": {"content-type": content_type}, "body": body}


def outline(response):
    """What a client can rely on: the status, the content type, every key and kind of value, and error codes."""
    return response["status"], response["headers"]["content-type"], _shape(response["body"])


def _shape(value, key=None):
    if isinstance(value, dict):
        return {name: _shape(inner, name) for name, inner in value.items() if name not in _IGNORED}
    if isinstance(value, list):
        return [_shape(inner) for inner in value if isinstance(inner, dict)]
    return value if key in ("code", "type") or not value else type(value).__name__
