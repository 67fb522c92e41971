"""The headless agent that prompt specs and the audit share."""
