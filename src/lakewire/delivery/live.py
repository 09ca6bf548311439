"""Bringing a running session in line with a plan."""

import logging
import threading
import weakref
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from lakewire.delivery.context import SessionContext, as_user
from lakewire.delivery.handover import keys_from_wrapper
from lakewire.delivery.internals import Jvm, Session, session_of
from lakewire.delivery.ledger import Edit, Ledger, Server
from lakewire.delivery.registration import Registration
from lakewire.errors import OutageError, SettingsError
from lakewire.generator import redaction
from lakewire.generator.plan import Plan
from lakewire.generator.target import Target
from lakewire.planning.destination import Destination, Driver
from lakewire.planning.planner import Planner
from lakewire.settings.loading import load_settings
from lakewire.settings.model import Settings
from lakewire.spark.configuration import HADOOP, REDACTION, Configuration, catalog_key, read_defaults
from lakewire.spark.hadoop import site_settings
from lakewire.spark.installation import Build, find_installation, parse_version
from lakewire.spark.versions import ASSUMED_SPARK
from lakewire.text import some

Resolver = Callable[[Any], SessionContext]
_SQL_REDACTION = "spark.sql.redaction.options.regex"
_SQL_REDACTION_DEFAULT = "(?i)url"
_ATTRIBUTE = "_lakewire"
_RESTART = "start Spark with lakewire.session() or lakewire-submit"
_log = logging.getLogger("lakewire")


def start_up_keys() -> Configuration:
    """What this machine's Spark started from, as far as that tells lakewire's own keys from the user's."""
    return Configuration((*read_defaults(find_installation()), *keys_from_wrapper()))


def running_destination(target: Target, settings: Settings, jvm: Jvm) -> Destination:
    build = jvm.build()
    hadoop = {**(site_settings(find_installation()) if settings.stores else {}), **target.hadoop}
    return Destination(replace(target, spark=build.spark, live=True, hadoop=hadoop), Driver.RUNNING, jvm, build)


class LiveSession:
    """lakewire's state in one session. It lives as long as a Python object for that session does."""

    _all: ClassVar["weakref.WeakValueDictionary[str, LiveSession]"] = weakref.WeakValueDictionary()
    _all_lock = threading.Lock()

    def __init__(self, session: Session) -> None:
        self.session = session
        self.planner: Planner | None = None
        self.watcher: threading.Event | None = None
        inherited = getattr(session.spark.sparkContext, _ATTRIBUTE, None) if session.jvm else None
        self._ledger: Ledger = inherited.copy() if inherited else Ledger()
        self._start_up = start_up_keys() if session.jvm else Configuration()
        self._lock = threading.RLock()
        self._said: set[str] = set()
        self._settings: Settings | None = None
        self._resolver: Resolver | None = None
        self._user: tuple[str, str | None] | None = None

    @classmethod
    def of(cls, spark: Any) -> "LiveSession":
        session = session_of(spark)
        with cls._all_lock:
            live = cls._all.get(key := session.id()) or cls._all.setdefault(key, cls(session))
        setattr(spark, _ATTRIBUTE, live)
        return live

    def register(self, arguments: Mapping[str, Any], resolver: Resolver | None, *, reload: bool) -> Registration:
        """A session that has been one user's stays so: a later call without a resolver uses the earlier one."""
        with self._lock:
            live = self._read()
            settings = load_settings(arguments, self._configuration(live), find_installation())
            resolver = resolver or self._resolver
            result = self._refresh(settings, resolver, live, reload=reload, ride_out=False)
            self._settings, self._resolver = settings, resolver
            return result

    def refresh(self) -> Registration:
        """The last `register` again, for the watcher."""
        with self._lock:
            assert self._settings is not None
            return self._refresh(self._settings, self._resolver, self._read(), reload=True, ride_out=True)

    def start(self, planner: Planner, plan: Plan, values: Mapping[str, str]) -> None:
        """Give a session that has just started the plan that it was started for, and pass that on to new sessions."""
        with self._lock:
            self._settings, self.planner = planner.settings, planner
            self._said = planner.said
            live = self._read()
            self.session.set_hadoop(_hadoop_keys(values))
            self._apply(planner, plan, {k: v for k, v in values.items() if not k.startswith(HADOOP)}, live, reload=True)
            at_start = {*plan.secret_keys, *live}
            self.session.share(self._ledger.written, at_start, plan.superseded)
            setattr(self.session.spark.sparkContext, _ATTRIBUTE, self._ledger.copy())

    def _read(self) -> dict[str, str]:
        return self._ledger.reconcile(self.session.keys(), hides_secrets=self.session.hides_secrets)

    def _configuration(self, live: Mapping[str, str]) -> Configuration:
        return self._start_up.seen_live(self._ledger.others(live), "the session")

    def _refresh(
        self, settings: Settings, resolver: Resolver | None, live: dict[str, str], *, reload: bool, ride_out: bool
    ) -> Registration:
        context = resolver(self.session.spark) if resolver else None
        settings = as_user(settings, context) if resolver else settings  # type: ignore[arg-type]
        user = (context.session_id, context.identity) if context else None
        is_new_user = user != self._user
        planner = self.planner
        if planner is None or planner.settings != settings or is_new_user:
            planner = Planner(settings, user[0] if user else "", self._said)
            planner.inventory = self.planner.inventory if self.planner and ride_out and not is_new_user else None
        plan = self._plan(planner, live, per_user=user is not None, ride_out=ride_out)
        result = self._apply(planner, plan, plan.reveal(), live, reload=reload or bool(user), is_new_user=is_new_user)
        self.planner, self._user = planner, user
        planner.say_skips(plan)
        if not reload and self.watcher is None:
            planner.warn_of_fixed_token(plan)
        return result

    def _plan(self, planner: Planner, live: Mapping[str, str], *, per_user: bool, ride_out: bool) -> Plan:
        hadoop = {key: value for key, value in self._ledger.others(live).items() if key.startswith("fs.")}
        target = Target(self._configuration(live), live=True, per_user=per_user, hadoop=hadoop)
        if self.session.jvm:
            destination = running_destination(target, planner.settings, self.session.jvm)
        else:
            build = Build.usual(parse_version(self.session.spark.version) or ASSUMED_SPARK)
            destination = Destination.elsewhere(target, planner.settings, build)
        known = planner.inventory
        try:
            plan = planner.plan(destination, fresh=ride_out)
        except OutageError as outage:
            if not (ride_out and known):
                raise
            planner.warn([f"{outage.message} The session keeps its catalogs."])
            plan = planner.plan(destination, again=True)
        if ride_out and known and known.catalogs and planner.inventory and not planner.inventory.catalogs:
            planner.inventory = known  # Their tokens must go on being renewed.
            plan = planner.plan(destination, again=True)
        new = {
            entry.spark_name.lower()
            for entry in plan.catalogs
            if entry.spark_name and catalog_key(entry.spark_name) not in live
        }
        if hidden := new and new & self.session.databases():
            target = replace(destination.target, databases=frozenset(hidden))
            plan = planner.plan(replace(destination, target=target), again=True)
        return plan

    def _apply(
        self,
        planner: Planner,
        plan: Plan,
        values: Mapping[str, str],
        live: Mapping[str, str],
        *,
        reload: bool,
        is_new_user: bool = False,
    ) -> Registration:
        if planner.inventory is None:
            return Registration()
        server = planner.inventory.uri, planner.inventory.metalake
        kept, leaving = self._leaving(planner, plan, server, is_new_user)
        edits = self._ledger.edits(plan, values, live, leaving)
        stuck, stale = self._loaded(edits, live, reload)
        if stuck and is_new_user:
            raise SettingsError(
                f"this session has already loaded {some(stuck)} with another identity, and Spark cannot reload it.",
                "call register with the context before the session's first query, or open a new session.",
            )
        needs_restart = dict.fromkeys(stuck, self._why_stuck()) | self._lacking(planner, plan)
        edits = {name: edit for name, edit in edits.items() if name not in stuck or edit.is_removal}
        hadoop = {key: value for key, value in _hadoop_keys(values).items() if live.get(key) != value}
        self._write(planner, plan, edits, hadoop, live)
        if stale:
            self.session.evict(stale)
        self._ledger.record(edits, plan, live, server)
        self._ledger.written.update(hadoop)
        planner.warn(
            f"{name} needs a restart: {why}."
            for name, why in needs_restart.items()
            if name not in planner.clients.lacking
        )
        changed = {name for name, edit in edits.items() if edit.is_visible}
        names = [entry.spark_name for entry in plan.catalogs if entry.spark_name and entry.spark_name not in stuck]
        return Registration(
            added=[name for name in names if name in changed],
            removed=sorted(name for name, edit in edits.items() if edit.is_removal),
            unchanged=sorted([*(name for name in names if name not in changed), *kept]),
            needs_restart=needs_restart,
            skipped=plan.skipped,
        )

    def _leaving(self, planner: Planner, plan: Plan, server: Server, is_new_user: bool) -> tuple[set[str], set[str]]:
        """Of the catalogs from this server that the plan lacks: those that stay anyway, and those that go."""
        assert planner.inventory is not None
        absent = {name for name, source in self._ledger.servers.items() if source == server}
        absent -= {entry.spark_name for entry in plan.catalogs}
        if not absent or is_new_user:
            return set(), absent
        if not planner.inventory.catalogs:
            return absent, set()
        faulty = (catalog.name for catalog in planner.inventory.catalogs if catalog.fault)
        kept = absent & {planner.settings.catalog(name).name or name for name in faulty}
        if (current := self.session.spark.catalog.currentCatalog()) in absent:
            planner.warn([f"{current} is no longer to be registered, and stays while it is the current catalog."])
            kept.add(current)
        return kept, absent - kept

    def _loaded(self, edits: Mapping[str, Edit], live: Mapping[str, str], reload: bool) -> tuple[list[str], list[str]]:
        """Of the changed catalogs that Spark has loaded: those that must stay as they are, and those to evict."""
        existing = {name for name, edit in edits.items() if edit.is_visible and catalog_key(name) in live}
        loaded = sorted(existing & self.session.loaded()) if existing else []
        can_evict = bool(loaded) and self.session.can_evict()
        stale = [name for name in loaded if can_evict and (reload or edits[name].is_removal)]
        return [name for name in loaded if name not in stale], stale

    def _why_stuck(self) -> str:
        way_out = "restart it, or pass watch= to have it reloaded" if self.session.can_evict() else "open a new session"
        allows = "" if self.session.can_evict() else ", and Spark allows no reload here"
        return f"the session has already loaded it with other settings{allows}; {way_out}"

    def _lacking(self, planner: Planner, plan: Plan) -> dict[str, str]:
        applied = self.session.extensions() if plan.extensions else []
        why = f"an extension cannot join a running session, and its SQL fails without it; {_RESTART}"
        return {**planner.clients.lacking, **{name: why for name in plan.extensions if name not in applied}}

    def _write(
        self,
        planner: Planner,
        plan: Plan,
        edits: Mapping[str, Edit],
        hadoop: Mapping[str, str],
        live: Mapping[str, str],
    ) -> None:
        values = {key: value for edit in edits.values() for key, value in edit.values.items()} | dict(hadoop)
        if secret_keys := [key for key in plan.secret_keys if key.removeprefix(HADOOP) in values]:
            self._guard(planner, plan, secret_keys, live)
        if values:
            self.session.set(values)
        if unset := [key for edit in edits.values() for key in edit.unset]:
            self.session.unset(unset)

    def _guard(self, planner: Planner, plan: Plan, secret_keys: Collection[str], live: Mapping[str, str]) -> None:
        grown = plan.options.get(REDACTION)
        if not self.session.guard(secret_keys, str(grown.value) if grown else None):
            planner.warn(
                [
                    "if this Spark server keeps an event log, the secrets that are set in this session appear there in "
                    "clear, and lakewire cannot prevent it. Restrict that log, or use short-lived tokens."
                ]
            )
        # The main pattern is fixed at start. This one can change, and masks the output of SET.
        exposed = [
            key for key in secret_keys if not redaction.hides(live.get(REDACTION) or redaction.SURE_DEFAULT, key)
        ]
        if pattern := redaction.grown(live.get(_SQL_REDACTION) or _SQL_REDACTION_DEFAULT, exposed):
            self.session.set({_SQL_REDACTION: pattern})


def _hadoop_keys(values: Mapping[str, str]) -> dict[str, str]:
    """Once Spark has started, Hadoop's keys reach it only without their prefix."""
    return {key.removeprefix(HADOOP): value for key, value in values.items() if key.startswith(HADOOP)}
