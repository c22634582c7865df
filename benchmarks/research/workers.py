"""A wide job against an OpenAI-compatible server with latency: one worker, and as many as the default.

Usage: python -m benchmarks.research.workers [--rows 100] [--latency 0.5]

The server is a stand-in on loopback that reads made-up files by a pattern. It shows speed, and not quality.
"""

import argparse
import json
import re
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import ramify
from ramify.teams.research import team

_GOAL = "For each supplier: town, year founded, number of staff"


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, latency: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency, self.sizes = latency, list[int]()


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        self.server.sizes.append(len(json.dumps(messages)))
        found = re.search(
            r"(Firm \d+) is in (\w+)\. It began in (\d+), and has (\d+).*For each", str(messages), re.S
        )
        row = "name: {}\ntown: {}\nyear founded: {}\nnumber of staff: {}"
        message = {
            "role": "assistant",
            "content": row.format(*found.groups()) if found else '{"choice": "yes"}',
        }
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "usage": usage}
        body = json.dumps(reply | {"choices": [choice]}).encode()
        time.sleep(self.server.latency)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def timed(server: Server, rows: int, breadth: int | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(100, 100 + rows):
            facts = f"It began in 1{number}, and has {number % 90} staff."
            text = f"# Firm {number}\n\nFirm {number} is in Truro. {facts}"
            Path(folder, f"{number}.md").write_text(text)
        server.sizes.clear()
        began, job = time.monotonic(), ramify.Job(goal=_GOAL, paths=[Path(folder)], breadth=breadth)
        run = ramify.run(team, job, model=f"m@http://127.0.0.1:{server.server_port}/v1")
        seconds = time.monotonic() - began
    print(
        f"{run.output.text} Breadth {breadth}: {seconds:.1f} s, {len(server.sizes)} calls, "
        f"the longest prompt {max(server.sizes):,} characters"
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--latency", type=float, default=0.5)
    args = parser.parse_args()
    with Server(args.latency) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        timed(server, 5, None)  # It loads the libraries.
        print(f"{timed(server, args.rows, 1) / timed(server, args.rows, None):.1f} times as fast")
        server.shutdown()


if __name__ == "__main__":
    main()
