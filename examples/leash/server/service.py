"""A tiny game server. It loads the rules anew for each request, as a development server does."""

import json
import os
import runpy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rules = runpy.run_path(str(Path(__file__).with_name("leash.py")))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(rules["turns_back_at"](asked["zone_edge"], asked["led_to"])).encode())

    def log_message(self, *arguments):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("LEASH_PORT", 8765))), Handler)
print(server.server_port, flush=True)
server.serve_forever()
