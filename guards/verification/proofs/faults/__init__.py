"""Controls that write themselves: faults that are generated from the syntax of a spec's bound files."""
