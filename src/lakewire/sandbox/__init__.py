"""A local lakehouse: Iceberg's and Lance's own REST servers behind a stand-in for Gravitino."""
