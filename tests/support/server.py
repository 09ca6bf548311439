"""A small Gravitino on a real socket, for tests that need to choose its answers."""

import re
from contextlib import ExitStack
from urllib.parse import unquote

from lakewire.sandbox.web import Response, serve


def catalog(name, provider, **properties):
    """`data_access` stands for `data-access`."""
    properties = {key.replace("_", "-"): value for key, value in properties.items()}
    return {"name": name, "type": "relational", "provider": provider, "properties": properties}


def iceberg(name, **properties):
    return catalog(name, "lakehouse-iceberg", **properties)


def lance(name, **properties):
    return catalog(name, "lakehouse-generic", format="lance", **properties)


def refusal(status, kind="RuntimeException", message="refused"):
    return Response.of({"code": 1000, "type": kind, "message": message}, status)


class FakeServer:
    """`override` sees each request first, and returns a Response or None. `requests` logs them all."""

    def __init__(self):
        self.catalogs = [iceberg("sales"), lance("vectors")]
        self.version = "1.3.0"
        self.override = lambda request: None
        self.requests = []

    def __enter__(self):
        self._stack = ExitStack()
        self.uri = self._stack.enter_context(serve("api", self._answer))
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._stack.close()

    @property
    def targets(self):
        return [request.target for request in self.requests]

    def _answer(self, request):
        self.requests.append(request)
        if response := self.override(request):
            return response
        if request.path == "/api/version":
            return Response.of({"code": 0, "version": {"version": self.version}})
        found = re.fullmatch(r"/api/metalakes/([^/]+)/catalogs(?:/([^/]+))?", request.path)
        if not found:
            return Response(404)
        if found[1] != "lake":
            return refusal(404, "NoSuchMetalakeException")
        if found[2]:
            named = [item for item in self.catalogs if item["name"] == unquote(found[2])]
            return Response.of({"code": 0, "catalog": named[0]}) if named else refusal(404, "NoSuchCatalogException")
        if request.query.get("details"):
            return Response.of({"code": 0, "catalogs": self.catalogs})
        return Response.of({"code": 0, "identifiers": [{"name": item["name"]} for item in self.catalogs]})
