"""Serves part of the command table as Model Context Protocol tools."""

from vincent.cli.mcp.protocol import serve

__all__ = ["serve"]
