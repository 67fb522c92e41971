"""Static analysis of shell commands: predicts their effects without running anything."""
