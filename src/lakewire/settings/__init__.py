"""One frozen model of the settings, merged from its sources, that remembers where each value came from."""
