"""A scripted HTTP server on loopback that stands in for model services and records requests.

    services.chat(calls(call("read", path="a.py")), says("It is in a.py:1."))
    cli("explore", "where", env=services.env())
    assert "def f" in services.chats[1].tool_results[0]

A step is a `Response`, or a function from the `Request` to one. A route's last step repeats.
"""

import json
import select
import socket
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest

USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 10,
    "prompt_tokens_details": {"cached_tokens": 40},
    "cost": 0.001,
}
_call_ids = count(1)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    """Names are in lower case."""
    text: str
    at: float = field(default_factory=time.monotonic)
    hung_up: threading.Event = field(default_factory=threading.Event)
    """Set when the client closes the connection of a held request."""

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def messages(self):
        return self.json["messages"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.json.get("tools", [])]

    @property
    def tool_results(self):
        return [text_of(message) for message in self.messages if message["role"] == "tool"]

    @property
    def prompt(self):
        """The text of all the messages."""
        return "\n".join(map(text_of, self.messages))


@dataclass(frozen=True)
class Response:
    """`body` is JSON, or a string that is sent as it is. With status 0 the connection is cut."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    until: threading.Event | None = None


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def says(text, *, usage=USAGE, finish_reason="stop", **fields):
    """A chat reply. `fields` join its message."""
    message = {"role": "assistant", "content": text, **fields}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response({"object": "chat.completion", "choices": [choice], "usage": usage})


def call(name, raw=None, /, **arguments):
    """One tool call. `raw` is sent in place of well-formed arguments."""
    function = {"name": name, "arguments": json.dumps(arguments) if raw is None else raw}
    return {"id": f"call_{next(_call_ids)}", "type": "function", "function": function}


def calls(*tool_calls, text=None, **fields):
    return says(text, finish_reason="tool_calls", tool_calls=list(tool_calls), **fields)


def fails(status, message="It failed", *, inside_200=False, headers=None, **fields):
    error = {"code": status, "message": message, **fields}
    return Response({"error": error}, 200 if inside_200 else status, headers or {})


def held(response=None, until=None):
    """Sent once `until` is set. Without one, it waits for the client to hang up."""
    return replace(response or says("Too late."), until=until or threading.Event())


def reranks(score):
    """A rerank step that gives each document `score(document)`."""

    def step(request):
        documents = enumerate(request.json["documents"])
        results = [{"index": n, "relevance_score": score(text)} for n, text in documents]
        results.sort(key=lambda result: -result["relevance_score"])
        return Response({"results": results, "usage": {"search_units": 1, "cost": 0.002}})

    return step


def bag_of_words(text):
    vector = [0.0] * 64
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


def embeds(vector=bag_of_words):
    """An embeddings step that gives each text `vector(text)`."""

    def step(request):
        texts = enumerate(request.json["input"])
        data = [{"index": n, "embedding": vector(text)} for n, text in texts]
        return Response({"data": data, "usage": {"prompt_tokens": len(data)}})

    return step


class Services:
    def __init__(self):
        self.requests = []
        self.closed = False
        self._routes = {}
        self._arrived = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.services = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def env(self, **more):
        """The settings that name this server's chat model, with no retries."""
        return {
            "CHEAP_MODEL": "test/cheap",
            "PI_LSP_MODEL_URL": f"{self.url}/v1",
            "SUBAGENT_MAX_RETRIES": "0",
            **more,
        }

    def rerank_env(self):
        return {"PI_LSP_RERANK_MODEL": "test/rerank", "PI_LSP_RERANK_URL": f"{self.url}/v1"}

    def embed_env(self):
        return {"PI_LSP_EMBED_MODEL": "test/embed", "PI_LSP_EMBED_URL": f"{self.url}/v1"}

    def route(self, ending, *steps):
        """Script the paths that end in `ending`, in place of any earlier script."""
        self._routes[ending] = list(steps)

    def chat(self, *steps):
        self.route("/chat/completions", *steps)

    def rerank(self, *steps):
        self.route("/rerank", *steps)

    def embeddings(self, *steps):
        self.route("/embeddings", *steps)

    def to(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    @property
    def chats(self):
        return self.to("/chat/completions")

    @property
    def received(self):
        """Every URL, header and body so far, to search for a canary."""
        return "\n".join(f"{it.path} {it.query} {it.headers} {it.text}" for it in self.requests)

    def wait_for(self, number, ending="/chat/completions"):
        """Block until that many requests have come, and return the last of them."""
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.to(ending)) >= number, timeout=90)
        assert arrived, f"only {len(self.to(ending))} of {number} requests to {ending} came"
        return self.to(ending)[number - 1]

    def respond(self, request):
        with self._arrived:
            self.requests.append(request)
            self._arrived.notify_all()
            scripts = (steps for end, steps in self._routes.items() if request.path.endswith(end))
            steps = next(scripts, [fails(404, f"Nothing is scripted for {request.path}")])
            step = steps.pop(0) if len(steps) > 1 else steps[0]
        return step(request) if callable(step) else step

    def close(self):
        self.closed = True
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        response = self.server.services.respond(request)
        while response.until and not response.until.is_set():
            if self.server.services.closed or self._client_left():
                request.hung_up.set()
                return
        if response.status:
            with suppress(ConnectionError):  # a client may give up on a reply
                self._send(response)

    do_GET = do_POST

    def _client_left(self):
        readable, _, _ = select.select([self.connection], [], [], 0.02)
        try:
            return bool(readable) and not self.connection.recv(1, socket.MSG_PEEK)
        except ConnectionError:
            return True

    def _send(self, response):
        raw = isinstance(response.body, str)
        data = (response.body if raw else json.dumps(response.body)).encode()
        headers = {"Content-Type": "text/plain" if raw else "application/json", **response.headers}
        self.send_response(response.status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@pytest.fixture
def services():
    server = Services()
    yield server
    server.close()
