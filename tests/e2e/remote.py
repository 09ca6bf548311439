"""The far end of `driver.Driver`: runs the code that it is sent, and answers with its last expression's value."""

import ast
import json
import logging
import os
import sys
import traceback
import uuid
from pathlib import Path

from pyspark.sql import SparkSession

import lakewire

warnings = []


class _Collector(logging.Handler):
    def emit(self, record):
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())


def rows(spark, sql):
    return [list(row) for row in spark.sql(sql).collect()]


def make_table(spark, catalog, using="iceberg"):
    table = f"`{catalog}`.db.t_{uuid.uuid4().hex[:8]}"
    spark.sql(f"CREATE NAMESPACE IF NOT EXISTS `{catalog}`.db").collect()
    spark.sql(f"CREATE TABLE {table} (id INT, word STRING) USING {using}").collect()
    spark.sql(f"INSERT INTO {table} VALUES (1, 'one'), (2, 'two')").collect()
    return table


def round_trip(spark, catalog, using="iceberg"):
    return rows(spark, f"SELECT * FROM {make_table(spark, catalog, using)} ORDER BY id")


def summary(result):
    return {**vars(result), "skipped": {entry.name: entry.reason for entry in result.skipped}}


def serve(requests, answers):
    # Everything is logged, py4j's traffic too, so that a test of the output sees what a user's DEBUG log would hold.
    logging.basicConfig(level=logging.DEBUG if os.environ.get("TEST_DEBUG") else logging.WARNING)
    logging.getLogger("lakewire").addHandler(_Collector())
    names = {**globals(), "lakewire": lakewire, "SparkSession": SparkSession}
    for line in requests:
        code, values = json.loads(line)
        names.update(values)
        try:
            *statements, last = ast.parse(code).body
            is_expression = isinstance(last, ast.Expr)
            exec(compile(ast.Module(statements + [last] * (not is_expression), []), "<test>", "exec"), names)
            value = eval(compile(ast.Expression(last.value), "<test>", "eval"), names) if is_expression else None
            answer = json.dumps({"value": value}, default=repr)
        except Exception:
            answer = json.dumps({"error": traceback.format_exc()})
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    with Path(sys.argv[1]).open() as incoming, Path(sys.argv[2]).open("w") as outgoing:
        serve(incoming, outgoing)
