"""The settings. `docs/settings.md` describes each key."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, PrivateAttr, field_validator, model_validator

from lakewire import uris
from lakewire.settings.fields import (
    File,
    Headers,
    Names,
    Package,
    Properties,
    Seconds,
    SecretField,
    ServerUri,
    ServiceUri,
    SparkVersion,
    Switch,
    Text,
    Word,
    positive,
)
from lakewire.spark.ivy import cache_directory

AuthType = Literal["none", "simple", "basic", "token", "oauth2"]
JarMode = Literal["auto", "packages", "provided"]
StorageCredentials = Literal["auto", "vended", "gravitino", "none"]

AUTH_KEYS = {
    "oauth2": {"token_url", "credential", "client_id", "client_secret", "scope", "audience", "resource"},
    "token": {"token"},
    "basic": {"user", "password"},
    "simple": {"user"},
    "none": set(),
}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    def __repr__(self) -> str:
        return uris.mask_passwords(super().__repr__())

    __str__ = __repr__


class Auth(Section):
    type: Annotated[AuthType, Word]
    user: Text | None = None
    password: SecretField | None = None
    token: SecretField | None = None
    token_url: ServiceUri | None = None
    credential: SecretField | None = None
    client_id: Text | None = None
    client_secret: SecretField | None = None
    # Iceberg's default, so that a token that works for discovery works for Spark.
    scope: Text = "catalog"
    audience: Text | None = None
    resource: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _type_follows_from_the_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        kind = str(given.get("type", "")).strip().lower()
        if kind == "kerberos":
            raise ValueError(
                "asks for Kerberos, which neither Iceberg's nor Lance's Spark client can speak. "
                "Use oauth2, token or basic"
            )
        if kind:
            return {**given, "type": "oauth2" if kind == "oauth" else kind}
        fitting = [name for name, keys in AUTH_KEYS.items() if keys and keys >= given.keys()]
        if not fitting:
            raise ValueError("mixes the keys of several types, so it needs a type")
        return {**given, "type": fitting[-1]}

    @model_validator(mode="after")
    def _is_complete(self) -> "Auth":
        needed = {"basic": ["user", "password"], "token": ["token"], "oauth2": ["token_url"]}.get(self.type, [])
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"of type {self.type} needs {' and '.join(missing)}")
        if self.type == "oauth2" and bool(self.credential) == bool(self.client_id and self.client_secret):
            raise ValueError("of type oauth2 needs either credential (id:secret), or client_id and client_secret")
        if unused := sorted(self.model_fields_set - AUTH_KEYS[self.type] - {"type"}):
            raise ValueError(f"of type {self.type} has no use for {' and '.join(unused)}")
        return self


class Tls(Section):
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None

    @model_validator(mode="after")
    def _key_has_its_certificate(self) -> "Tls":
        if self.key_file and not self.cert_file:
            raise ValueError("has a key_file, so it needs a cert_file")
        return self


class FormatSettings(Section):
    enabled: Switch = True
    uri: ServiceUri | None = None
    properties: Properties = {}
    storage_credentials: Annotated[StorageCredentials, Word] = "auto"
    package: Package | None = None


class LanceSettings(FormatSettings):
    require_marker: Switch = True


class CatalogSettings(Section):
    name: Text | None = None
    rest_name: Text | None = None
    uri: ServiceUri | None = None
    properties: Properties = {}
    store: Text | None = None
    storage_credentials: Annotated[StorageCredentials, Word] | None = None


class Store(Section):
    endpoint: Text | None = None
    ssl: Switch | None = None
    region: Text | None = None
    path_style: Switch | None = None
    access_key: SecretField | None = None
    secret_key: SecretField | None = None
    session_token: SecretField | None = None
    buckets: Names = ()

    @field_validator("buckets")
    @classmethod
    def _are_bucket_names(cls, buckets: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(re.sub(r"^s3[an]?://", "", bucket).rstrip("/") for bucket in buckets)
        if wrong := [name for name in names if not re.fullmatch(r"[\w.-]+", name, re.ASCII)]:
            raise ValueError(f'has "{wrong[0]}", which is not the name of a bucket')
        return names

    @model_validator(mode="after")
    def _is_consistent(self) -> "Store":
        if (self.access_key is None) != (self.secret_key is None) or (self.session_token and not self.access_key):
            raise ValueError("needs both access_key and secret_key")
        if self.url is not None:
            if not uris.is_http(self.url) or "@" in self.url:
                raise ValueError("has an endpoint that is not a plain host or http(s) address")
            if self.ssl is not None and self.ssl != self.url.startswith("https:"):
                raise ValueError(f"has ssl: {str(self.ssl).lower()} against its endpoint's own scheme")
        return self

    @property
    def url(self) -> str | None:
        """The endpoint with its scheme."""
        if self.endpoint is None:
            return None
        scheme, _, rest = self.endpoint.rstrip("/").rpartition("://")
        rest = uris.bracketed(rest) if uris.ip_address(rest) else rest
        return f"{scheme.lower() or ('http' if self.ssl is False else 'https')}://{rest}"


class Renewal(Section):
    threshold: Seconds = 300
    min_interval: Seconds = 60


class Cache(Section):
    max_age: Seconds = 0
    max_stale: Seconds = 24 * 3600
    directory: File | None = None


class Settings(Section):
    uri: ServerUri | None = None
    metalake: Text | None = None
    auth: Auth | None = None
    catalog_auth: Auth | None = None
    headers: Headers = {}
    tls: Tls = Tls.model_construct()
    iceberg: FormatSettings = FormatSettings.model_construct()
    lance: LanceSettings = LanceSettings.model_construct()
    include: Names = ("*",)
    exclude: Names = ()
    require: Names = ()
    catalogs: dict[str, CatalogSettings] = {}
    stores: dict[str, Store] = {}
    jars: Annotated[JarMode, Word] = "auto"
    renewal: Renewal = Renewal.model_construct()
    cache: Cache = Cache.model_construct()
    timeout: Annotated[Seconds, AfterValidator(positive)] = 120
    snapshot: File | None = None
    spark_version: SparkVersion | None = None

    _origins: dict[str, str] = PrivateAttr(default_factory=dict)

    @field_validator("stores")
    @classmethod
    def _share_no_bucket(cls, stores: dict[str, Store]) -> dict[str, Store]:
        owners: dict[str, str] = {}
        for name, store in stores.items():
            for bucket in store.buckets:
                if owners.setdefault(bucket, name) != name:
                    raise ValueError(f'list the bucket "{bucket}" twice, under {owners[bucket]} and {name}')
        return stores

    def origin(self, key: str) -> str:
        """A setting with the place that gave it, such as `iceberg.uri (lakewire.yaml:4)`."""
        return f"{key} ({self._origins[key]})" if key in self._origins else key

    @property
    def formats(self) -> dict[str, FormatSettings]:
        return {"iceberg": self.iceberg, "lance": self.lance}

    @property
    def active(self) -> bool:
        return any(table_format.enabled for table_format in self.formats.values())

    @property
    def names_a_server(self) -> bool:
        return bool(self.uri or self.snapshot)

    @property
    def cache_directory(self) -> Path:
        return self.cache.directory.absolute() if self.cache.directory else cache_directory()

    def catalog(self, name: str) -> CatalogSettings:
        return self.catalogs.get(name, _NO_CATALOG_SETTINGS)


_NO_CATALOG_SETTINGS = CatalogSettings.model_construct()
