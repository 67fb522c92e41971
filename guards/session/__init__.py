"""An agent's session on any host: its events, its memory, what a call is about to do, and what it is told."""
