"""An S3 store that refuses wrong and expired keys. Each is a process, since moto's state is global."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import boto3
from botocore.config import Config

from lakewire.sandbox.web import HOST, call
from lakewire.sandbox.workspace import Workspace


@dataclass(frozen=True)
class Keys:
    """`expires_at` is in seconds since the epoch."""

    access_key: str
    secret_key: str
    session_token: str | None = None
    expires_at: float | None = None


@dataclass(frozen=True)
class Refusal:
    code: str
    access_key: str | None
    method: str
    path: str


class S3Store:
    region = "us-east-1"

    def __init__(self, bucket):
        self.bucket = bucket

    def __enter__(self):
        with ExitStack() as stack:
            command = [sys.executable, Path(__file__).with_name("s3_server.py"), self.bucket, self.region]
            server = stack.enter_context(Workspace()).start("S3", command)
            self.port, self.access_key, self.secret_key = server.ready()
            self.endpoint = f"http://{HOST}:{self.port}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def keys(self):
        return Keys(self.access_key, self.secret_key)

    def temporary_keys(self, lifetime):
        """Keys that the store refuses after `lifetime` seconds."""
        return Keys(*call(self.port, "POST", f"/_keys?lifetime={lifetime}").json())

    @property
    def refusals(self):
        return [Refusal(*fields) for fields in call(self.port, "GET", "/_refusals").json()]

    def reset(self):
        """Forget the refusals. Objects and keys stay."""
        call(self.port, "DELETE", "/_refusals")

    def client(self, keys=None):
        """A boto3 client, by default with the store's own keys."""
        keys = keys or self.keys
        session = boto3.Session(keys.access_key, keys.secret_key, keys.session_token, self.region)
        config = Config(
            s3={"addressing_style": "path"}, proxies={}, retries={"total_max_attempts": 1}, defaults_mode="legacy"
        )
        return session.client("s3", endpoint_url=self.endpoint, config=config)

    @property
    def iceberg_properties(self):
        """What an Iceberg catalog needs to use this store with its own keys."""
        return {
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint": self.endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": self.access_key,
            "s3.secret-access-key": self.secret_key,
            "client.region": self.region,
        }
