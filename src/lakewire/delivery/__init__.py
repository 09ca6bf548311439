"""Getting a plan to Spark: as text, in a file, through a builder, into a live session, or around a launcher."""
