"""Checks of lakewire's block alone. Other checks see the plan on top of it, which plain spark-submit does not."""

from collections.abc import Iterator
from dataclasses import replace

from lakewire.doctor import auth, causes
from lakewire.doctor.caller import CONNECTION_KEY, auth_type, fixed_token
from lakewire.doctor.catalog import Catalog, lookup
from lakewire.doctor.finding import Observation, warning
from lakewire.doctor.probes import Probe
from lakewire.doctor.subject import Subject
from lakewire.generator.selection import same
from lakewire.spark.configuration import HADOOP

_ALONE = "with lakewire's block alone, as under plain spark-submit,"
_UPDATE = "run lakewire conf --update on the file, or start jobs with lakewire-submit."
_IDENTIFY = (
    "the block holds no identity. Set auth or catalog_auth and run lakewire conf --update on the file, or start jobs "
    "with lakewire-submit."
)


def stale(subject: Subject, probe: Probe) -> Iterator[Observation]:
    """Credentials may differ and both be good, so `refused` judges those."""
    catalog, alone = probe.catalog, subject.blocks.get(probe.catalog.name)
    if alone is None:
        return
    for key, old in alone.properties.items():
        is_comparable = key in ("uri", catalog.name_key) or not CONNECTION_KEY.fullmatch(key)
        if is_comparable and key not in alone.doubtful and not same(catalog.properties.get(key, old).strip(), old):
            text = f"lakewire's block has another {key} than lakewire would write now."
            yield warning("stale-block", "settings", text, _UPDATE).about(catalog.name, alone.place(key))


def stale_for_s3a(subject: Subject) -> Iterator[Observation]:
    for entry in (entry for entry in subject.written if entry.managed and entry.key.startswith(HADOOP)):
        if option := subject.plan.options.get(entry.key):
            new = option.value if isinstance(option.value, str) else subject.secrets.get(option.value)
            if new is not None and entry.value not in (new.strip(), option.reference(subject.spark)):
                text = "lakewire's block has other S3A settings than lakewire would write now."
                yield warning("stale-block", "settings", text, _UPDATE).about(None, entry.origin)


def refused(subject: Subject, probe: Probe) -> Iterator[Observation]:
    """A fault that the plan meets too is a finding already."""
    if probe.block is None or not (cause := _cause(subject, probe.block)):
        return
    if (planned := _cause(subject, probe)) and planned.check == cause.check:
        return
    alone = probe.block.catalog
    lacks_identity = cause.check in ("credentials", "access") and _is_anonymous(alone)
    fix = _IDENTIFY if lacks_identity else _UPDATE
    yield replace(cause, side="settings", text=f"{_ALONE} {cause.text}", fix=fix, place=cause.place or alone.place())


def token_lifetime(subject: Subject, probe: Probe) -> Iterator[Observation]:
    block = probe.block
    if block and fixed_token(block.catalog) != fixed_token(probe.catalog) and not _cause(subject, block):
        for seen in auth.token_lifetime(subject, block):
            yield replace(seen, text=f"{_ALONE} {seen.text}", place=block.catalog.place())


def _cause(subject: Subject, probe: Probe) -> Observation | None:
    if expired := auth.expired_token(probe.catalog, subject.now):
        return expired
    if probe.failure:
        return causes.of_failure(probe.failure, subject)
    answer = probe.refusal or (probe.table if probe.table and probe.table.status in (401, 403, 419) else None)
    return causes.of_refusal(probe, answer, subject) if answer else None


def _is_anonymous(catalog: Catalog) -> bool:
    return auth_type(catalog) == "none" and lookup(catalog.headers, "Authorization") is None
