"""One adapter for each agent host: payload in, reply out."""
