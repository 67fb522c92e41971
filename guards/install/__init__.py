"""Installs Guards' hooks in agent hosts and git, removes them, and checks that they block a forbidden edit."""
