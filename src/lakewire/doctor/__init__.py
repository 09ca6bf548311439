"""Read-only checks of what Spark will do with the effective configuration."""
