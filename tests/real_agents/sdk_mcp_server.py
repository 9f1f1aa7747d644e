"""An MCP server on the official SDK."""

from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("sums")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def draw() -> Image:
    """Gives a picture."""
    return Image(data=b"\x89PNG\r\n\x1a\n" + bytes(20), format="png")


server.run()
