"""Facts about a Spark: its configuration, its command line, its installation and its jars."""
