"""Finds out whether a change makes tests or other checks weaker. Start at `compare.compare_files`.

For test files, `parsing` converts each language to one `syntax_tree`, `discovery` finds the tests and their checks,
`pairing` matches old tests to new ones, and `findings` describes what each has lost. `runners` compares the commands
and the configuration that run the tests, `settings` the options of linters and other tools, and `suites` what
registers or retries tests. `suppressions` stands apart, because it reads every source file and so must be cheap.
"""
