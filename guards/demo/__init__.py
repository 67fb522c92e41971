"""`guards demo`: a scripted session in a scratch repository, through the real hooks."""
