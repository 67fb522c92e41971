"""Wires Guards into agent hosts and git, takes it out again, and proves that it bites."""
