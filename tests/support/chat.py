"""A model server on loopback, with the faults of real ones.

    with chat_server(lambda body: {"answers": ["tea"]}) as server:
        order = order_for(stage, server.connect(), "all")

`reply` gives the content for a request's body: text, or else a value to send as JSON. It may also
give a `Fault`. Those in `faults` are used up first, one for each request; None is no fault.
A `provider` gives it the manner of one real server.
"""

import json
import select
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.providers import Provider, completion


@dataclass
class Fault:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # In place of a completion: bytes, or a value to send as JSON.
    body: Any = None
    content: str | None = None
    finish_reason: str = "stop"
    # Says nothing until the client hangs up, or else closes the connection at once.
    hangs: bool = False
    drops: bool = False


def user_text(body: Any) -> str:
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "\n".join(x.get("text", "") for x in content)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(
        self, reply: Callable[[Any], Any], models: Sequence[str], key: str, provider: Provider
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply, self.models, self.key = reply, list(models), key
        self.provider = provider
        self.faults: list[Fault | None] = []
        # The bodies of the completions asked for, and the headers of every request.
        self.requests: list[Any] = []
        self.headers: list[dict[str, str]] = []
        self.at_once = self.most_at_once = self.hung_up = 0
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
        provider = self.server.provider
        listed = Fault(body={"data": [{"id": provider.listed(x)} for x in self.server.models]})
        self._send(self._refusal(provider.models_path) or listed)

    def do_POST(self) -> None:
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        with server.lock:
            server.requests.append(body)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
            fault = server.faults.pop(0) if server.faults else None
        said = self._refusal(server.provider.chat_path, body) or fault or server.reply(body)
        with server.lock:
            server.at_once -= 1
        if not isinstance(said, Fault):
            content = said if isinstance(said, str) else json.dumps(said)
            said = Fault(body=server.provider.answer(content, body))
        if said.hangs:
            self._hang()
        elif not said.drops:
            self._send(said)

    def _hang(self) -> None:
        while not self.server.ended.is_set():
            if select.select([self.connection], [], [], 0.05)[0]:
                with self.server.lock:
                    self.server.hung_up += 1
                return

    def _refusal(self, path: str, body: Any = None) -> Fault | None:
        server, provider = self.server, self.server.provider
        server.headers.append(dict(self.headers))
        if server.key and (key := provider.key_in(self.headers, self.path)) != server.key:
            status = provider.wrong_key_status
            return Fault(status, body=provider.error(status, f"Wrong key: {key}"))
        if self.path != path:
            return Fault(404)
        message = provider.refusal(body) if body else ""
        return Fault(400, body=provider.error(400, message)) if message else None

    def _send(self, said: Fault) -> None:
        usual = completion(said.content, said.finish_reason)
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
    reply: Callable[[Any], Any],
    models: Sequence[str] = ("tiny",),
    key: str = "",
    provider: Provider | None = None,
) -> Iterator[ChatServer]:
    with ChatServer(reply, models, key, provider or Provider()) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
