"""Shows that a spec can fail, by running it against faults in a scratch copy."""
