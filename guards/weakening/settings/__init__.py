"""Finds loosened settings of linters, type checkers, coverage tools and test runners. `table` lists the settings."""
