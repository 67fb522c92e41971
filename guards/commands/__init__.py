"""Questions that the command line and the MCP server both answer."""
