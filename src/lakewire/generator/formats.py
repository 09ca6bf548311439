"""The table formats that lakewire can register."""

from lakewire.generator.iceberg import Iceberg
from lakewire.generator.lance import Lance
from lakewire.generator.tableformat import TableFormat

FORMATS: dict[str, TableFormat] = {table_format.name: table_format for table_format in (Iceberg(), Lance())}
