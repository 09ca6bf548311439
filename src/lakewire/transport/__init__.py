"""The only HTTP client, and the identity that it presents."""
