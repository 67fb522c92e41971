"""Tells whether a change makes tests weaker, from the syntax trees of the files before and after it.

`parsing` turns each language into the one small `tree`. `reading` finds the tests in it, with their `bodies`, `skips`
and `tables`. `pairing` says what became of each test, `losses` what it lost, and `survival` which of its checks live
on in another form. `change` looks for them in other tests, by their `topics`. `runners` reads configuration.
"""
