"""An MCP server of the older, handshaking kind. It starts at once, and can misbehave on request."""

import json
import os
import sys
from pathlib import Path

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
NOTHING = {"type": "object"}
NULLABLE = {"type": "object", "properties": {"owner": {"type": ["string", "null"]}}}
TOOLS = [
    {"name": "echo", "description": "Says it again.", "inputSchema": TEXT},
    {"name": "look", "inputSchema": NOTHING, "annotations": {"readOnlyHint": True}},
    {"name": "assign", "inputSchema": NULLABLE},
    *({"name": name, "inputSchema": NOTHING} for name in ("write", "fail", "die", "hang", "grow")),
    *({"name": f"t{n}", "inputSchema": NOTHING} for n in range(int(os.environ.get("MORE", 0)))),
]
PROMPT = {"name": "Check", "arguments": [{"name": "file", "required": True}, {"name": "focus"}]}
RESOURCES = {"readme": "Prices are in cents.", "price list": "tea 250", "big": "line\n" * 100_000}
PAGE = 5
ODD = {"half": {"content": [{"type": "text", "text": "cut \ud83d"}]}, "bare": 7}
TOOLS += [{"name": "bad"}] * bool(os.environ.get("BAD_TOOL"))


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def said(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


def use(name, arguments):
    match name:
        case "echo" if arguments.get("text") in ODD:
            return ODD[arguments["text"]]
        case "echo":
            return said(arguments["text"])
        case "look":
            return said(json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), **os.environ}))
        case "write":
            Path("stock.txt").write_text("none left\n")
        case "fail":
            return said("Out of stock.", isError=True)
        case "die":
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(3)
        case "hang":
            print("hanging", file=sys.stderr, flush=True)
            return None
        case "grow":
            TOOLS.append({"name": "new", "inputSchema": NOTHING})
            send(method="notifications/tools/list_changed")
    return said(json.dumps(arguments))


def answer(method, given):
    match method:
        case "initialize":
            has = {"tools": {"listChanged": True}, "prompts": {}, "resources": {}}
            about = {"name": "shop", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": has, "serverInfo": about}
        case "tools/list":
            at = int(given.get("cursor", 0))
            more = {"nextCursor": str(at + PAGE)} if at + PAGE < len(TOOLS) else {}
            return {"tools": TOOLS[at : at + PAGE], **more}
        case "tools/call":
            return use(given["name"], given.get("arguments", {}))
        case "prompts/list":
            return {"prompts": [PROMPT]}
        case "prompts/get":
            content = {"type": "text", "text": f"Check {given['arguments']} and @notes.txt"}
            return {"messages": [{"role": "user", "content": content}]}
        case "resources/list" if os.environ.get("SLOW_LIST"):
            return None
        case "resources/list":
            uris = {name: f"shop://{name.replace(' ', '-')}" for name in RESOURCES}
            return {"resources": [{"name": name, "uri": uri} for name, uri in uris.items()]}
        case "resources/read":
            text = RESOURCES[given["uri"].removeprefix("shop://").replace("-", " ")]
            return {"contents": [{"uri": given["uri"], "text": text}]}
    raise NotImplementedError


def serve():
    with Path(os.environ["HOME"], "starts").open("a") as starts:
        print(os.getpid(), file=starts)
    print("Welcome to the shop!", flush=True)
    print(f"listening with {os.environ.get('SHOP_TOKEN', 'no token')}", file=sys.stderr, flush=True)
    if gate := os.environ.get("WAIT_FOR"):
        Path(gate).read_text()  # a named pipe
    for request in map(json.loads, sys.stdin):
        if request["method"] == "notifications/cancelled":
            print("cancelled", file=sys.stderr, flush=True)
        if "id" not in request:
            continue
        try:
            if (result := answer(request["method"], request.get("params", {}))) is not None:
                send(id=request["id"], result=result)
        except NotImplementedError:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        except KeyError as error:
            send(id=request["id"], error={"code": -32602, "message": f"Missing: {error}"})


if __name__ == "__main__":
    serve()
