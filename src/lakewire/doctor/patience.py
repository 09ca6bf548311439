"""Paying for a slow thing once, however many threads need it."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from lakewire.errors import LakewireError, OutageError
from lakewire.settings.model import Settings

T = TypeVar("T")
USUAL_SECONDS = 15


def patience(settings: Settings) -> float:
    """Discovery's default allows for a cold listing, which no single probe needs."""
    return settings.timeout if "timeout" in settings.model_fields_set else USUAL_SECONDS


class Once(Generic[T]):
    """Each key's result, or its failure."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._outcomes: dict[Hashable, T | LakewireError] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = compute()
                except LakewireError as error:
                    self._outcomes[key] = error
        if isinstance(outcome := self._outcomes[key], LakewireError):
            raise outcome
        return outcome


class Breaker:
    """Stops asking a service that is down. One that still answers for other catalogs is not down."""

    def __init__(self, seconds: float) -> None:
        self._silence = seconds / 2
        self._answered_at: dict[Hashable, float] = {}
        self._outages: dict[Hashable, OutageError] = {}

    def call(self, service: Hashable, ask: Callable[[], T]) -> T:
        if service in self._outages:
            raise self._outages[service]
        try:
            result = ask()
        except OutageError as outage:
            if time.monotonic() - self._answered_at.get(service, -math.inf) > self._silence:
                self._outages.setdefault(service, outage)
            raise
        self._answered_at[service] = time.monotonic()
        return result
