"""What Guards does at each event of an agent's session, whatever the host."""
