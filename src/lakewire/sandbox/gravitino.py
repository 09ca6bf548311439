"""A stand-in for Gravitino's own part: the listing, and routing by catalog name. It keeps no tables."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.parse import quote, unquote

from typing_extensions import Self

from lakewire.sandbox.catalogs import DEFAULT_CATALOGS, GENERIC, ICEBERG, SandboxCatalog
from lakewire.sandbox.refusals import no_route, refusal, unauthorized
from lakewire.sandbox.web import JSON, Request, Response, call, serve

# The release that pairs with the sandbox's Lance server and its Spark client.
VERSION = "1.2.1"
_AUDIT = {"creator": "anonymous", "createTime": "2026-01-01T00:00:00Z"}
_AUDIT |= {"lastModifier": _AUDIT["creator"], "lastModifiedTime": _AUDIT["createTime"]}
_TYPES = {"model": "model", "fileset": "fileset", "kafka": "messaging"}
_CLIENT_KEYS = {
    "io-impl": "io-impl",
    "s3-endpoint": "s3.endpoint",
    "s3-region": "client.region",
    "s3-path-style-access": "s3.path-style-access",
}


@dataclass(frozen=True)
class Backends:
    """The real servers' ports: one for each Iceberg catalog, by name, and one for all Lance catalogs."""

    iceberg: Mapping[str, int] = field(default_factory=dict)
    lance: int | None = None


class Gravitino:
    """Serves on three free ports inside `with`. A catalog with no backend is listed, and has no namespaces."""

    metalake = "lake"

    def __init__(self, catalogs: Iterable[SandboxCatalog] = DEFAULT_CATALOGS, backends: Backends | None = None) -> None:
        self.catalogs = {catalog.name: catalog for catalog in catalogs}
        self.backends = backends or Backends()
        # Encoded once, so that a benchmark over thousands of catalogs measures the client.
        self._entries = {name: _entry(catalog) for name, catalog in self.catalogs.items()}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # The method is looked up for each request, so that a test can wrap it while the server runs.
            self.uri, iceberg, lance = (
                stack.enter_context(serve(service, lambda request: self.answer(request)))
                for service in ("api", "iceberg", "lance")
            )
            self.iceberg_uri, self.lance_uri = f"{iceberg}/iceberg/", f"{lance}/lance"
            self._servers = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._servers.close()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point lakewire here."""
        return {
            "LAKEWIRE_URI": self.uri,
            "LAKEWIRE_METALAKE": self.metalake,
            "LAKEWIRE_ICEBERG__URI": self.iceberg_uri,
            "LAKEWIRE_LANCE__URI": self.lance_uri,
        }

    def answer(self, request: Request) -> Response:
        if self.user(request) is None:
            return unauthorized(request)
        try:
            return {"api": self._api, "iceberg": self._iceberg, "lance": self._lance}[request.service](request)
        except (OSError, HTTPException) as error:
            return refusal(request, 500, "RuntimeException", f"Failed to connect: {error}")

    def user(self, request: Request) -> str | None:
        """Who asks, by Gravitino's simple authentication. None refuses the request."""
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        if not scheme:
            return "anonymous"
        try:
            return base64.b64decode(credential).decode().partition(":")[0] if scheme == "Basic" else None
        except ValueError:
            return None

    def visible(self, request: Request) -> Mapping[str, SandboxCatalog]:
        """The catalogs that exist for this request."""
        return self.catalogs

    def _api(self, request: Request) -> Response:
        accept = request.headers.get("accept", "*/*")
        if (
            request.path.startswith("/api/")
            and "*/*" not in accept
            and "application/vnd.gravitino.v1+json" not in accept
        ):
            document = {"servlet": "stand-in", "message": "Not Acceptable", "url": request.path, "status": "406"}
            return Response(406) if "vnd.gravitino" in accept else Response.of(document, 406)
        metalake = {"name": self.metalake, "properties": {"in-use": "true"}, "audit": _AUDIT}
        match _segments(request) if request.method == "GET" else []:
            case ["api", "version"]:
                return _done(
                    version={"version": VERSION, "compileDate": "01/01/2026 00:00:00", "gitCommit": "stand-in"}
                )
            case ["api", "metalakes"]:
                return _done(metalakes=[metalake])
            case ["api", "metalakes", name, *_] if name != self.metalake:
                return refusal(request, 404, "NoSuchMetalakeException", f"Metalake {name} does not exist")
            case ["api", "metalakes", _]:
                return _done(metalake=metalake)
            case ["api", "metalakes", _, "catalogs"] if request.query.get("details") == "true":
                entries = b",".join(self._entries[name] for name in self.visible(request))
                return Response(200, b'{"code":0,"catalogs":[%b]}' % entries, JSON)
            case ["api", "metalakes", _, "catalogs"]:
                return _identifiers([self.metalake], self.visible(request))
            case ["api", "metalakes", _, "catalogs", name, *_] if name not in self.visible(request):
                return refusal(request, 404, "NoSuchCatalogException", f"Catalog {self.metalake}.{name} does not exist")
            case ["api", "metalakes", _, "catalogs", name]:
                return Response(200, b'{"code":0,"catalog":%b}' % self._entries[name], JSON)
            case ["api", "metalakes", _, "catalogs", name, "schemas"]:
                return _identifiers([self.metalake, name], self._schemas(self.catalogs[name]))
            case ["api", "metalakes", _, "objects", "catalog", name, "credentials"] if name in self.visible(request):
                return _done(credentials=[])
        return no_route(request)

    def _schemas(self, catalog: SandboxCatalog) -> list[str]:
        if port := self.backends.iceberg.get(catalog.name):
            return [levels[0] for levels in call(port, "GET", "/v1/namespaces").json()["namespaces"]]
        if catalog.provider == GENERIC and (port := self.backends.lance):
            return list(call(port, "GET", f"/v1/namespace/{quote(catalog.name)}/list").json()["namespaces"])
        return []

    def _iceberg(self, request: Request) -> Response:
        route = re.fullmatch(r"/iceberg/v1/(?:config(?:\?.*)?|([^/?]+)(/.+))", request.target)
        if not route:
            return no_route(request)
        prefix, rest = route.groups()
        name = unquote(prefix) if prefix else request.query.get("warehouse", "default_catalog")
        if name == "default_catalog":
            message = "For dynamic config provider, Please use `warehouse` in iceberg client side"
            return refusal(request, 400, "IllegalArgumentException", message)
        if not (catalog := self.visible(request).get(name)):
            message = f"Couldn't find Iceberg configuration for catalog {name}"
            return refusal(request, 404, "NoSuchCatalogException", message)
        if catalog.provider != ICEBERG:
            return refusal(request, 400, "IllegalArgumentException", f"{self.metalake}.{name} is not iceberg catalog")
        port = self.backends.iceberg.get(name)
        if not prefix:
            offered = call(port, "GET", "/v1/config").json()["endpoints"] if port else []
            # The servlet also lists its own test routes, and overrides a separator that Gravitino leaves alone.
            endpoints = [endpoint for endpoint in offered if "{prefix}" in endpoint]
            defaults = {**client_defaults(catalog), "prefix": name}
            return Response.of({"defaults": defaults, "overrides": {}, "endpoints": endpoints})
        if port:
            return call(port, request.method, f"/v1{rest}", request.body)
        if request.method == "GET" and _segments(request)[3:] == ["namespaces"]:
            return Response.of({"namespaces": [], "next-page-token": None})
        raise ConnectionError(f"{name} has no backend")

    def _lance(self, request: Request) -> Response:
        match _segments(request):
            case ["lance", "v1", "namespace", "$", "list"]:
                names = sorted(name for name, catalog in self.visible(request).items() if catalog.provider == GENERIC)
                names = [name for name in names if name >= request.query.get("page_token", "")]
                limit = int(request.query["limit"]) if request.query.get("limit", "").isdecimal() else len(names)
                return Response.of({"namespaces": names[:limit], "page_token": next(iter(names[limit:]), None)})
            case ["lance", "v1", "namespace" | "table", identifier, action, *_]:
                return self._lance_catalog(request, identifier, action)
        return no_route(request)

    def _lance_catalog(self, request: Request, identifier: str, action: str) -> Response:
        name, _, inner = identifier.partition(request.query.get("delimiter", "$"))
        if not (catalog := self.visible(request).get(name)):
            return refusal(request, 404, "NoSuchCatalogException", f"Catalog not found: {name}")
        if catalog.provider != GENERIC:
            return refusal(request, 404, "NoSuchCatalogException", f"Catalog is not a lakehouse catalog: {name}")
        if not inner and action == "exists":
            return Response(200)
        if not inner and action == "describe":
            return Response.of({"properties": catalog.listed_properties})
        if catalog.listed_properties["in-use"] == "false":
            return refusal(request, 500, "CatalogNotInUseException", f"The catalog {name} is not in use")
        if not inner and action == "list":
            return Response.of({"namespaces": self._schemas(catalog), "page_token": None})
        if not self.backends.lance:
            raise ConnectionError(f"{name} has no backend")
        response = call(self.backends.lance, request.method, request.target.removeprefix("/lance"), request.body)
        # Where Lance's own server says 201 or 204, Gravitino says 200.
        return Response(200, response.body, response.content_type) if response.status < 300 else response


def client_defaults(catalog: SandboxCatalog) -> dict[str, str]:
    """The catalog's storage properties that Gravitino passes on to Iceberg clients, in their spelling."""
    return {_CLIENT_KEYS[key]: value for key, value in catalog.properties.items() if key in _CLIENT_KEYS}


def _segments(request: Request) -> list[str]:
    return [unquote(segment) for segment in request.path.removesuffix("/").split("/")[1:]]


def _done(**fields: object) -> Response:
    return Response.of({"code": 0, **fields})


def _identifiers(namespace: list[str], names: Iterable[str]) -> Response:
    return _done(identifiers=[{"namespace": namespace, "name": name} for name in names])


def _entry(catalog: SandboxCatalog) -> bytes:
    entry = {"name": catalog.name, "type": _TYPES.get(catalog.provider, "relational"), "provider": catalog.provider}
    return json.dumps({**entry, "properties": catalog.listed_properties, "audit": _AUDIT}).encode()
