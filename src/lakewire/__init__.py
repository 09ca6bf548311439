"""Spark configuration for every Iceberg and Lance catalog that Apache Gravitino knows."""

from lakewire.delivery.builder import configure, session
from lakewire.delivery.context import SessionContext
from lakewire.delivery.credentials import table_credentials
from lakewire.delivery.registration import Registration
from lakewire.delivery.shared import plan
from lakewire.delivery.watch import register
from lakewire.errors import LakewireError, ServerError, SettingsError
from lakewire.generator.plan import CatalogEntry, Plan
from lakewire.transport.renewal import Renewing
from lakewire.version import __version__

__all__ = [
    "CatalogEntry",
    "LakewireError",
    "Plan",
    "Registration",
    "Renewing",
    "ServerError",
    "SessionContext",
    "SettingsError",
    "__version__",
    "configure",
    "plan",
    "register",
    "session",
    "table_credentials",
]
