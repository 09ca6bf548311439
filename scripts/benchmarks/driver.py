"""The Spark side of the benchmark. Prints the clock's reading at each moment that counts."""

import sys
import time

from pyspark.sql import SparkSession

if sys.argv[1] == "plain":
    spark = SparkSession.builder.config(map=dict(word.split("=", 1) for word in sys.argv[2:])).getOrCreate()
else:
    import lakewire

    spark = lakewire.session()
assert spark.sql("SELECT 1").collect()[0][0] == 1
print(time.time())
assert (sys.argv[1] == "plain") == (spark.conf.get("spark.sql.catalog.c999", None) is None)
