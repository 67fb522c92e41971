"""A code review by agents, in which a second agent (the sceptic) must confirm each finding."""
