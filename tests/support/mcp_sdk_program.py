"""An MCP server of the newest kind, made with the official SDK. With a port, it serves HTTP."""

import sys

import uvicorn
from mcp.server import MCPServer
from starlette.responses import PlainTextResponse

TOKEN = "till-token-123456"
server = MCPServer("till")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.resource("till://hours", name="hours")
def hours() -> str:
    return "nine to five"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


def behind_token(app):
    async def guarded(scope, receive, send):
        wanted = (b"authorization", f"Bearer {TOKEN}".encode())
        is_let_in = scope["type"] != "http" or wanted in scope["headers"]
        await (app if is_let_in else PlainTextResponse("No.", 401))(scope, receive, send)

    return guarded


if __name__ == "__main__":
    if sys.argv[1:]:
        uvicorn.run(behind_token(server.streamable_http_app()), port=int(sys.argv[1]))
    else:
        server.run()
