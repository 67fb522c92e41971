"""Checks a deterministic module against published answers and a second implementation."""
