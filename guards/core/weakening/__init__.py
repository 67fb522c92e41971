"""Tells whether a change makes tests weaker, from their text alone."""
