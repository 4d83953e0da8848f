"""A model server on loopback, with the faults of real ones.

    with chat_server(lambda body: {"answers": ["tea"]}) as server:
        order = order_for(stage, server.connect(), "all")

`reply` gives the content for a request's body: text, or else a value to send as JSON. It may also
give a `Fault`. Those in `faults` are used up first, one for each request; None is no fault.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Fault:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # In place of a completion: bytes, or a value to send as JSON.
    body: Any = None
    content: str | None = None
    finish_reason: str = "stop"
    # Says nothing until the server ends, or else closes the connection at once.
    hangs: bool = False
    drops: bool = False


def user_text(body: Any) -> str:
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "\n".join(x.get("text", "") for x in content)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, reply: Callable[[Any], Any], models: Sequence[str], key: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply, self.models, self.key = reply, list(models), key
        self.faults: list[Fault | None] = []
        # The bodies of the completions asked for, and the headers of every request.
        self.requests: list[Any] = []
        self.headers: list[dict[str, str]] = []
        self.at_once = self.most_at_once = 0
        self.lock, self.ended = threading.Lock(), threading.Event()

    def connect(self, name: str = "mock", **settings: Any) -> str:
        """Sets it up as the operator would, and returns the choice of its first model."""
        from manyvoices.progress import ProgressReporter
        from projects.model_servers.servers import connect

        connect(name, self.url, self.key, self.models, ProgressReporter(), **settings)
        return f"{name}/{self.models[0]}"


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer

    def do_GET(self) -> None:
        listed = Fault(body={"data": [{"id": x} for x in self.server.models]})
        self._send(self._refusal("/v1/models") or listed)

    def do_POST(self) -> None:
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        with server.lock:
            server.requests.append(body)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
            fault = server.faults.pop(0) if server.faults else None
        said = self._refusal("/v1/chat/completions") or fault or server.reply(body)
        with server.lock:
            server.at_once -= 1
        if not isinstance(said, Fault):
            said = Fault(content=said if isinstance(said, str) else json.dumps(said))
        if said.hangs:
            server.ended.wait()
        elif not said.drops:
            self._send(said)

    def _refusal(self, path: str) -> Fault | None:
        self.server.headers.append(dict(self.headers))
        if self.server.key and self.headers["Authorization"] != f"Bearer {self.server.key}":
            return Fault(401, body={"error": {"message": f"Bad {self.headers['Authorization']}"}})
        return None if self.path == path else Fault(404)

    def _send(self, said: Fault) -> None:
        """Like Ollama, it gives one choice whatever `n` is."""
        choice = {"message": {"content": said.content}, "finish_reason": said.finish_reason}
        usual = {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 5}}
        body = said.body or (usual if said.status == 200 else {"error": {"message": "Not now"}})
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(said.status)
            for name, value in (said.headers | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def chat_server(
    reply: Callable[[Any], Any], models: Sequence[str] = ("tiny",), key: str = ""
) -> Iterator[ChatServer]:
    with ChatServer(reply, models, key) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
