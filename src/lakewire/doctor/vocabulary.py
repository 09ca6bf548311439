"""The keys and names that the clients read, and what people write in their place. This is data."""

from collections.abc import Collection

from lakewire.text import nearest

# A name that ends in a dot or a hyphen stands for every key that starts with it.
_ICEBERG_CORE = """
    catalog-impl io-impl warehouse uri type prefix clients default-namespace use-nullable-query-schema
    table-default. table-override. view-default. view-override. hadoop. metrics-reporter-impl cache-enabled
    cache.case-sensitive cache.expiration-interval-ms io.manifest. client.pool. client-pool-cache-keys lock-impl lock.
    app-id app-name user unique-table-location auth.session-timeout-ms encryption.
"""
_ICEBERG_REST = """
    rest.auth.type rest.auth.basic.username rest.auth.basic.password rest.auth.sigv4.delegate-auth-type
    rest.sigv4-enabled rest.signing- rest.access-key-id rest.secret-access-key rest.session-token token credential
    oauth2-server-uri token-expires-in-ms token-refresh-enabled token-exchange-enabled scope audience resource
    rest.client.max-retries rest.client.max-connections rest.client.connections-per-route rest.client.proxy.hostname
    rest.client.proxy.port rest.client.proxy.username rest.client.proxy.password rest.client.user-agent
    rest.client.connection-timeout-ms rest.client.socket-timeout-ms rest.client.tls.configurer-impl
    snapshot-loading-mode rest-metrics-reporting-enabled view-endpoints-supported rest-page-size namespace-separator
    scan-planning-mode rest-scan-planning. rest-table-cache. signer. header.
"""
_ICEBERG_STORES = """
    client.region client.factory client.assume-role. client.credentials-provider client.credentials-provider.
    client.refresh-credentials-endpoint client.refresh-credentials-enabled client.legacy-md5-plugin-enabled
    client.access-key-id client.access-key-secret client.security-token http-client.
    s3.endpoint s3.path-style-access s3.access-key-id s3.secret-access-key s3.session-token
    s3.session-token-expires-at-ms s3.client-factory-impl s3.access-grants. s3.analytics-accelerator. s3.crt. s3.sse.
    s3.multipart. s3.staging-dir s3.acl s3.use-arn-region-enabled s3.checksum-enabled s3.remote-signing-enabled
    s3.chunked-encoding-enabled s3.signer. s3.delete. s3.write. s3.delete-enabled s3.acceleration-enabled
    s3.dualstack-enabled s3.cross-region-access-enabled s3.access-points. s3.preload-client-enabled s3.retry.
    s3.directory-bucket. gcs. adls. oss. gcp.
"""
ICEBERG = frozenset((_ICEBERG_CORE + _ICEBERG_REST + _ICEBERG_STORES).split())
# Not all that Lance reads, which differs by release: only a near miss of one of these is worth a word.
LANCE = frozenset({"impl", "uri", "parent", "parent_delimiter", "delimiter", "storage.", "header.", "headers."})

MISTAKEN = {
    "iceberg": {
        "s3.region": "client.region",
        "s3-region": "client.region",
        "region": "client.region",
        "s3.access-key": "s3.access-key-id",
        "s3.secret-key": "s3.secret-access-key",
        "rest.auth.oauth2.token": "token",
        "rest.auth.oauth2.credential": "credential",
        "rest.auth.oauth2.scope": "scope",
        "fs.s3a.endpoint": "s3.endpoint",
        "fs.s3a.access.key": "s3.access-key-id",
        "fs.s3a.secret.key": "s3.secret-access-key",
        "url": "uri",
        "parent": "warehouse",
    },
    "lance": {
        "type": "impl",
        "url": "uri",
        "warehouse": "parent",
        "token": "headers.Authorization",
        "s3.endpoint": "storage.endpoint",
        "s3.access-key-id": "storage.access_key_id",
        "s3.secret-access-key": "storage.secret_access_key",
        "client.region": "storage.region",
    },
}
# Under `fs.s3a.` or a bucket. S3A has many more: only a near miss of one of these is worth a word.
S3A = (
    "access.key",
    "secret.key",
    "session.token",
    "endpoint",
    "endpoint.region",
    "path.style.access",
    "connection.ssl.enabled",
    "aws.credentials.provider",
)
MISTAKEN_FOR_S3A = {
    "region": "endpoint.region",
    "endpoint.url": "endpoint",
    "access.key.id": "access.key",
    "awsaccesskeyid": "access.key",
    "secret.access.key": "secret.key",
    "awssecretaccesskey": "secret.key",
    "path.style": "path.style.access",
    "ssl.enabled": "connection.ssl.enabled",
    "credentials.provider": "aws.credentials.provider",
}

TYPES = ("rest", "hive", "hadoop", "jdbc", "glue", "nessie", "bigquery")
AUTH_TYPES = ("none", "basic", "oauth2", "sigv4", "google")
_IMPLEMENTATIONS = {
    "io-impl": """
        aws.s3.S3FileIO gcp.gcs.GCSFileIO azure.adlsv2.ADLSFileIO aliyun.oss.OSSFileIO dell.ecs.EcsFileIO
        hadoop.HadoopFileIO io.ResolvingFileIO inmemory.InMemoryFileIO
    """,
    "catalog-impl": """
        rest.RESTCatalog hive.HiveCatalog hadoop.HadoopCatalog jdbc.JdbcCatalog aws.glue.GlueCatalog
        aws.dynamodb.DynamoDbCatalog nessie.NessieCatalog gcp.bigquery.BigQueryMetastoreCatalog
        snowflake.SnowflakeCatalog dell.ecs.EcsCatalog inmemory.InMemoryCatalog
    """,
}
IMPLEMENTATIONS = {key: [f"org.apache.iceberg.{n}" for n in names.split()] for key, names in _IMPLEMENTATIONS.items()}


def is_among(key: str, known: Collection[str]) -> bool:
    return key in known or key.startswith(tuple(name for name in known if name.endswith((".", "-"))))


def closest(key: str, known: Collection[str], cutoff: float) -> str | None:
    """The real key that `key` looks most like. A family such as `header.` keeps the rest of the key."""
    head, dot, rest = key.partition(".")
    if dot and (family := nearest(head + dot, [name for name in known if name.endswith(".")], cutoff=0.85)):
        return family + rest
    return nearest(key, [name for name in known if not name.endswith((".", "-"))], cutoff)
