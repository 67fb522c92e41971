"""Parsers that several packages share. They depend on nothing else in Guards."""
