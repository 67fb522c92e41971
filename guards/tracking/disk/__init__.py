"""Finds the files that have changed since a snapshot."""
