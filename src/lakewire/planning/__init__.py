"""The one path behind every route: discover, resolve, find jars, generate."""
