"""What a client receives for a written value, and where that is not what the writer meant."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lakewire.doctor.finding import Observation, error
from lakewire.spark.installation import Version, dotted
from lakewire.spark.versions import SPARK_EXPANDS_VARIABLES_SINCE

_VARIABLE = re.compile(r"\$\{env:(\w+)\}")
_EXPANDED = re.compile(r"\$\{(env:\w+|system:[\w.-]+)\}")
_TEMPLATE = re.compile(r"\$\{\S+?\}|\{\{.+?\}\}|(^|[\s:/])(\$[A-Z_][A-Z0-9_]+|<[A-Za-z][\w -]*>)($|[\s:/])")
_SHELL_VARIABLE = re.compile(r"(^|[:/_-])\$[A-Z_][A-Z0-9_]+")
_HADOOP_VARIABLE = re.compile(r"\$\{env\.(\w+)\}")
_HADOOP_REFERENCE = re.compile(r"\$\{([^}$ ]+)\}")
_QUOTES = "\"'\u201c\u201d\u2018\u2019"


def literal_flaws(label: str, value: str) -> Iterator[Observation]:
    """Messages name the key alone, since the value may be a secret."""
    if len(value) > 1 and value[0] in _QUOTES and value[-1] in _QUOTES:
        text = f"{label} is in quotes, which Spark keeps as part of the value."
        yield error("literal-value", "settings", text, "remove the quotes.")
    if re.search(r"\s(#|//\s)", value):
        text = f"{label} has a comment after its value, which Spark keeps as part of the value."
        yield error("literal-value", "settings", text, "move the comment to a line of its own.")


@dataclass(frozen=True)
class Reader:
    """`takes_env` is for Iceberg's REST client, the only one that replaces a whole value `env:NAME`."""

    spark: Version
    takes_env: bool

    @property
    def _expands(self) -> bool:
        return self.spark >= SPARK_EXPANDS_VARIABLES_SINCE

    def read(self, value: str) -> str | None:
        """None where the client drops the key."""
        if self._expands:
            value = _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), value)
        return os.environ.get(value[4:]) if self.takes_env and value.startswith("env:") else value

    def unset_variables(self, value: str) -> list[str]:
        names = _VARIABLE.findall(value) if self._expands else []
        names += [value[4:]] if self.takes_env and re.fullmatch(r"env:[\w.-]+", value) else []
        return [name for name in names if name not in os.environ]

    def placeholders(self, label: str, value: str) -> Iterator[Observation]:
        ways = ["env:NAME as the whole value"] * self.takes_env + ["${env:NAME}"] * self._expands
        fix = f"write {' or '.join(ways)}." if ways else "let lakewire-submit or lakewire.session() supply the value."
        if _TEMPLATE.search(_EXPANDED.sub("x", value) if self._expands else value):
            text = f"{label} holds a placeholder that Spark {dotted(self.spark[:2])} will not expand."
            yield error("placeholder", "settings", text, fix)
        elif re.search(r"[\s:]env:\w+$" if self.takes_env else r"(^|[\s:])env:\w+$", value):
            text = f"{label} is sent as written: env:NAME works only as the whole value of an Iceberg REST key."
            yield error("placeholder", "settings", text, fix)

    def if_unset(self, value: str) -> str:
        return "Iceberg drops the key" if value.startswith("env:") else "Spark leaves the placeholder"

    def is_doubtful(self, value: str) -> bool:
        """Whether what this process reads may differ from what the writer meant."""
        flaws = [*literal_flaws("", value), *self.placeholders("", value)]
        return bool(flaws or self.unset_variables(value)) or "${system:" in value


@dataclass(frozen=True)
class HadoopReader:
    """Spark hands these values over as written. `defined` are the Hadoop keys and system properties that it sets."""

    defined: Collection[str]

    def unset_variables(self, value: str) -> list[str]:
        return [name for name in _HADOOP_VARIABLE.findall(value) if name not in os.environ]

    def if_unset(self, value: str) -> str:
        return "Hadoop leaves the placeholder"

    def placeholders(self, label: str, value: str) -> Iterator[Observation]:
        rest = _HADOOP_REFERENCE.sub(lambda found: "x" if self._may_expand(found[1]) else found[0], value)
        if _TEMPLATE.search(rest) or re.fullmatch(r"env:[A-Za-z_]\w*", value):
            text = f"{label} holds a placeholder that Hadoop will not expand."
            yield error("placeholder", "settings", text, "write ${env.NAME}, with a dot.")

    def _may_expand(self, name: str) -> bool:
        """A name such as `hadoop.tmp.dir` may be set where nothing here can see it."""
        return name.startswith("env.") or name in self.defined or not (":" in name or name.isupper())


def jar_placeholders(label: str, item: str) -> Iterator[Observation]:
    """A `local:` jar goes on a class path, where YARN expands variables."""
    if not item.startswith("local:") and (_TEMPLATE.search(item) or _SHELL_VARIABLE.search(item)):
        text = f"{label} holds a placeholder that spark-submit will not expand."
        yield error("placeholder", "settings", text, "write the value out, or give it on the command line.")
