"""What Guards remembers: open calls, writers, breaches, approvals and the log."""
