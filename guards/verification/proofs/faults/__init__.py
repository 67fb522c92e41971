"""`spec prove --auto`: generates faults in the bound files, and runs the spec against each."""
