"""Finds out whether two versions of a file differ only in formatting. Start at `compare.has_same_syntax`.

Each reader reduces a file to a `Fingerprint`, which leaves out what the language's formatters change.
"""
