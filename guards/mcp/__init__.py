"""The MCP server: offers the read-only and checking commands as tools."""
