"""Specs that run: outcomes, kept results and controls."""
