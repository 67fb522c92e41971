"""Checks that can fail: specs and their controls, certificates, rigs and the audit."""
