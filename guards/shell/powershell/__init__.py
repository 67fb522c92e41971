"""Predicts what PowerShell code certainly does. The rest is left to the after-check, so it is never read-only."""
