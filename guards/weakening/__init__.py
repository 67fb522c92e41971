"""Finds out whether a change makes tests or other checks weaker. Start at `compare.weakened`.

For test files, `parsing` converts each language to one `syntax_tree`, `discovery` finds the tests and their checks,
`pairing` matches old tests to new ones, and `findings` describes what each has lost. `runners` compares the commands
and the configuration that run the tests.
"""
