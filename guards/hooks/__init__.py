"""The entry points that agent hosts and git call."""
