"""The settings as typed keyword arguments."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TypedDict

from lakewire.settings.model import AuthType, JarMode, StorageCredentials

Duration = float | str | timedelta
PropertyValues = Mapping[str, str | int | bool]


class AuthKeywords(TypedDict, total=False):
    type: AuthType
    user: str
    password: str
    token: str
    token_url: str
    credential: str
    client_id: str
    client_secret: str
    scope: str
    audience: str
    resource: str


class TlsKeywords(TypedDict, total=False):
    ca_file: str | Path
    cert_file: str | Path
    key_file: str | Path


class FormatKeywords(TypedDict, total=False):
    enabled: bool
    uri: str
    properties: PropertyValues
    storage_credentials: StorageCredentials
    package: str


class LanceKeywords(FormatKeywords, total=False):
    require_marker: bool


class CatalogKeywords(TypedDict, total=False):
    name: str
    rest_name: str
    uri: str
    properties: PropertyValues
    store: str
    storage_credentials: StorageCredentials


class StoreKeywords(TypedDict, total=False):
    endpoint: str
    ssl: bool
    region: str
    path_style: bool
    access_key: str
    secret_key: str
    session_token: str
    buckets: Sequence[str]


class RenewalKeywords(TypedDict, total=False):
    threshold: Duration
    min_interval: Duration


class CacheKeywords(TypedDict, total=False):
    max_age: Duration
    max_stale: Duration
    directory: str | Path


class Keywords(TypedDict, total=False):
    config: str | Path
    uri: str
    metalake: str
    auth: AuthKeywords
    catalog_auth: AuthKeywords
    headers: Mapping[str, str]
    tls: TlsKeywords
    iceberg: FormatKeywords | bool
    lance: LanceKeywords | bool
    include: Sequence[str]
    exclude: Sequence[str]
    require: Sequence[str]
    catalogs: Mapping[str, CatalogKeywords]
    stores: Mapping[str, StoreKeywords]
    jars: JarMode
    renewal: RenewalKeywords
    cache: CacheKeywords
    timeout: Duration
    snapshot: str | Path
    spark_version: str
