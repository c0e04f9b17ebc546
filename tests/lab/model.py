"""A scripted model: it runs the command in a message's RUN[...] and then repeats the command's output.

`python -m tests.lab.model PORT` serves it as an OpenAI-style provider on loopback.
"""

import base64
import json
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .places import LAB

ORDER = re.compile(r"RUN\[(.*?)\]END(?: THINK (\d+))?( ELEVATED)?", re.S)
TOOL = re.compile(r"TOOL (\w+) (\S+)")  # Another tool than exec, with its arguments in base64.
MARK = re.compile(r"# MARK (\S+)")  # The model makes this file as it begins to think.
HOLD = re.compile(r"# HOLD (\S+)")  # The model makes this file, and thinks for as long as it exists.


def get_request_log(api_key):
    """Return the file with the messages and tool names of each request that came with `api_key`, one to a line."""
    return LAB / f"model-requests-{api_key}.jsonl"


def text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def reply(messages):
    for message in reversed(messages):
        if message["role"] == "tool":
            return {"content": f"OUTPUT {text(message)}"}, "stop"
        if orders := ORDER.findall(text(message)):
            command, think, elevated = orders[-1]
            if hold := HOLD.search(command):
                Path(hold[1]).touch()
                while Path(hold[1]).exists():
                    time.sleep(0.1)
            if mark := MARK.search(command):
                Path(mark[1]).touch()
            time.sleep(int(think or 0))
            arguments = {"command": command, "yieldMs": 120000, **({"elevated": True} if elevated else {})}
            function = {"name": "exec", "arguments": json.dumps(arguments)}
            if tool := TOOL.fullmatch(command):
                function = {"name": tool[1], "arguments": base64.b64decode(tool[2]).decode()}
            call = {"index": 0, "id": f"call{time.time_ns()}", "type": "function", "function": function}
            return {"tool_calls": [call]}, "tool_calls"
    return {"content": "No order."}, "stop"


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open(get_request_log(self.headers["Authorization"].split()[-1]), "a") as log:
            tools = [tool["function"]["name"] for tool in request.get("tools", ())]
            print(json.dumps({"messages": request["messages"], "tools": tools}), file=log)
        delta, reason = reply(request["messages"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
            chunk = {"id": "lab", "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Provider).serve_forever()
