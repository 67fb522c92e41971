"""Runs one client against a scripted model. Start it inside a network namespace that has only loopback.

stdin:  {"argv": [...], "script": {"main": [STEP, ...], NAME: [...]}}
stdout: {"exit": ..., "output": ..., "requests": [{"script": NAME, "body": ...}]}

A step is a call, {"tool": ..., "input": ...}, or {"text": ...}. A conversation follows the list that
"[[script:NAME]]" in its request names, else "main", and says "done" when the list runs out.
"""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8417  # each run has a namespace to itself
URL = f"http://127.0.0.1:{PORT}"
TIMEOUT = 240
numbers = itertools.count(1)


def responses_api(step):
    number, tokens = next(numbers), step.get("tokens", 10)
    call = {"name": step.get("tool"), "call_id": f"call_{number}", **step.get("item", {})}
    if "text" in step:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", **call, "input": step["input"]}
    else:
        item = {"type": "function_call", **call, "arguments": json.dumps(step["input"])}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    response = {"id": f"response_{number}", "output": [item], "usage": usage}
    return response, [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat_api(step):
    number, tokens = next(numbers), step.get("tokens", 10)
    message, reason = {"role": "assistant", "content": step.get("text")}, "stop"
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        reason = "tool_calls"
    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    choice = {"index": 0, "message": message, "finish_reason": reason}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [
        {**head, "choices": [{"index": 0, "delta": message}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        "[DONE]",
    ]


def gemini_api(step):
    part = {"text": step["text"]} if "text" in step else {"functionCall": {"name": step["tool"], "args": step["input"]}}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "totalTokenCount": 11},
    }
    return whole, [whole]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        body = json.loads(text)
        api = responses_api if "/responses" in self.path else chat_api if "/chat/" in self.path else gemini_api
        whole, events = api(self.next_step(text, body))
        if body.get("stream") or "alt=sse" in self.path:
            lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
            self.send("text/event-stream", "".join(f"data: {line}\n\n" for line in lines))
        else:
            self.send("application/json", json.dumps(whole))

    def next_step(self, text, body):
        is_a_title = '"name":"session_title"' in text  # Grok asks for it through a tool
        if is_a_title or (not body.get("tools") and '"additional_tools"' not in text):  # or a summary
            return {"text": "ok"}
        name = next(iter(re.findall(r"\[\[script:([\w-]+)\]\]", text)), "main")
        self.server.requests.append({"script": name, "body": body})
        steps = self.server.script.get(name)
        return steps.pop(0) if steps else {"text": "done"}

    def send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def run_client(argv):
    with tempfile.TemporaryFile() as output:
        client = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        try:
            client.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(client.pid, signal.SIGKILL)
        output.seek(0)
        return {"exit": client.wait(), "output": output.read().decode(errors="replace")}


def main():
    job = json.load(sys.stdin)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.requests = job["script"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    json.dump({**run_client(job["argv"]), "requests": server.requests}, sys.stdout)


if __name__ == "__main__":
    main()
