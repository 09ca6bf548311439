"""Planning for output that many jobs share, and that some other Spark will read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from lakewire.generator.plan import Plan
from lakewire.generator.target import Target
from lakewire.planning.destination import Destination
from lakewire.planning.planner import Planner
from lakewire.settings.keywords import Keywords
from lakewire.settings.loading import load_settings
from lakewire.settings.model import Settings
from lakewire.spark.configuration import Configuration, read_defaults
from lakewire.spark.installation import Installation, find_installation


@dataclass(frozen=True)
class Inputs:
    """What a caller gave: settings, a file in place of `spark-defaults.conf`, and a Spark to look at."""

    arguments: Mapping[str, Any] = field(repr=False)
    spark_conf: Path | None = None
    spark_home: Path | None = None

    def installation(self) -> Installation | None:
        return find_installation(self.spark_home, search_path=True)

    def configuration(self) -> Configuration:
        return Configuration(read_defaults(self.installation(), self.spark_conf))

    def settings(self, conf: Configuration) -> Settings:
        return load_settings(self.arguments, conf, self.installation())

    def destination(self, conf: Configuration, settings: Settings) -> Destination:
        """Only a Spark that the caller named is looked at."""
        installation = self.installation() if self.spark_home else None
        return Destination.here(Target(conf, shared=True), settings, installation)

    def open(self) -> tuple[Planner, Destination]:
        conf = self.configuration()
        settings = self.settings(conf)
        return Planner(settings), self.destination(conf, settings)


def plan(
    *, spark_conf: str | Path | None = None, spark_home: str | Path | None = None, **settings: Unpack[Keywords]
) -> Plan:
    """What `lakewire conf` would write, and what became of each catalog. Starts no Spark.

    `spark_conf` is a properties file to respect in place of `spark-defaults.conf`. `spark_home` is a Spark whose jars
    to look at and complete.
    """
    inputs = Inputs(settings, Path(spark_conf) if spark_conf else None, Path(spark_home) if spark_home else None)
    planner, destination = inputs.open()
    made = planner.plan(destination)
    planner.say_skips(made)
    return made
