"""The MCP server: a front for what the command line can already do."""
