"""The catalogs that a sandbox serves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ICEBERG = "lakehouse-iceberg"
GENERIC = "lakehouse-generic"


@dataclass(frozen=True)
class SandboxCatalog:
    """`properties` is what Gravitino's listing shows; `backend` is extra properties for the real Iceberg catalog."""

    name: str
    provider: str
    properties: Mapping[str, str] = field(default_factory=dict)
    backend: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def listed_properties(self) -> dict[str, str]:
        return {"in-use": "true", **self.properties}


DEFAULT_CATALOGS = (
    SandboxCatalog("sales", ICEBERG, {"catalog-backend": "jdbc"}),
    SandboxCatalog("Finance-EU", ICEBERG, {"catalog-backend": "jdbc"}),
    SandboxCatalog("vectors", GENERIC, {"format": "lance"}),
    SandboxCatalog("models", "model"),
)
