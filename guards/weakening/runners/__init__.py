"""Tells whether a change to a runner's configuration selects fewer tests, or lets a failure pass."""
