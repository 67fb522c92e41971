"""Reads, validates, compiles and caches the map and its documents."""
