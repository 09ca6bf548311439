"""What a user should hear before a job starts: what will expire, and what the JVM needs that Python did not."""

import time
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from lakewire import uris
from lakewire.errors import LakewireError
from lakewire.generator.plan import Plan
from lakewire.secret import Secret
from lakewire.settings.model import Settings
from lakewire.spark.configuration import catalog_of
from lakewire.text import duration, moment, some
from lakewire.transport.http import proxy_for
from lakewire.transport.identity import Bearer, Identity

_JAVA_OPTIONS = ("spark.driver.extraJavaOptions", "spark.executor.extraJavaOptions")


def fixed_token(plan: Plan, identity: Identity) -> Iterator[str]:
    if not isinstance(identity, Bearer):
        return
    carried = (identity.token, identity.authorization)
    keys = (key for key, option in plan.options.items() if isinstance(option.value, Secret) and option.value in carried)
    names = sorted(set(filter(None, map(catalog_of, keys))))
    try:
        expires_at = identity.expires_at() if names else None
    except LakewireError:
        return  # A reference that only the driver can resolve.
    if expires_at is not None:
        left = expires_at - time.time()
        when = (
            f"expires at {moment(expires_at)}, in {duration(left)}" if left > 0 else f"expired at {moment(expires_at)}"
        )
        yield (
            f"the token of {some(names)} is fixed and {when}; a job that runs longer loses access. "
            "Iceberg renews its own under oauth2, and lakewire.session(watch=...) renews the others."
        )


def jvm_options(plan: Plan, settings: Settings, conf: Mapping[str, str]) -> Iterator[str]:
    addresses = (option.value for key, option in plan.options.items() if key.endswith((".uri", ".oauth2-server-uri")))
    services = sorted({address for address in addresses if isinstance(address, str)})
    flags: dict[str, str] = {}
    steps: list[str] = []
    if any(service.startswith("https:") for service in services):
        if settings.tls.ca_file:
            flags["javax.net.ssl.trustStore"] = "truststore.jks"
            steps.append(f"keytool -importcert -file {settings.tls.ca_file} -keystore truststore.jks -storetype jks")
        if settings.tls.cert_file:
            flags |= {"javax.net.ssl.keyStore": "client.p12", "javax.net.ssl.keyStorePassword": "PASSWORD"}
            key = settings.tls.key_file or settings.tls.cert_file
            steps.append(f"openssl pkcs12 -export -in {settings.tls.cert_file} -inkey {key} -out client.p12")
    proxied = next(((service, proxy) for service in services if (proxy := proxy_for(service))), None)
    if proxied:
        scheme, proxy = urlsplit(proxied[0]).scheme, proxied[1]
        _, host, port = uris.origin(proxy if "://" in proxy else f"http://{proxy}")
        flags |= {f"{scheme}.proxyHost": host, f"{scheme}.proxyPort": str(port)}
        if "rest.client.proxy.hostname" not in settings.iceberg.properties:
            yield (
                f"Iceberg's client ignores proxy variables. If Spark needs the proxy too, set "
                f"rest.client.proxy.hostname: {host} and rest.client.proxy.port: {port} under iceberg.properties."
            )
    if any(f"-D{name}=" not in conf.get(key, "") for name in flags for key in _JAVA_OPTIONS):
        words = " ".join(f"-D{name}={value}" for name, value in flags.items())
        made = f" Make the files with: {'; '.join(steps)}" if steps else ""
        yield (
            "Spark's JVM shares neither Python's TLS settings nor its proxy. Unless it has its own, add to both "
            f"{' and '.join(_JAVA_OPTIONS)}: {words}.{made}"
        )
