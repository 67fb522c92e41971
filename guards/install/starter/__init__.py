"""Writes the starter map of `guards init`, from what the repository contains."""
