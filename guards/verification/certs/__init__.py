"""Absence certificates: proof that a search which found nothing could have found something."""
