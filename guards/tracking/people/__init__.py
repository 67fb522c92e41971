"""Evidence that a caller with an agent's marker variables is a person after all."""
