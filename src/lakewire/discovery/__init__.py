"""What the catalog server knows, as an inventory that holds no secret."""
