"""A scripted HTTP server on loopback that stands in for model services and records requests.

    services.chat(calls(call("read", path="a.py")), says("It is in a.py:1."))
    cli("explore", "where", env=services.env())
    assert "def f" in services.chats[1].tool_results[0]

A step is a `Response`, or a function from the `Request` to one. A route's last step repeats.
A chat reply is streamed when the request asks for that, unless `services.streams` is off.
"""

import json
import re
import select
import socket
import threading
import time
import zlib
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
DONE = b"data: [DONE]\n\n"
_WINDOW_PATHS = ("/props", "/api/ps", "/v1/models")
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


@dataclass(frozen=True)
class Stream:
    """Server-sent events. Each item is JSON, raw bytes, or a `threading.Event` to wait for."""

    items: object


def chunk(text=None, *, finish_reason=None, **delta):
    delta = delta if text is None else {"content": text, **delta}
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def streams(*pieces, usage=USAGE):
    """A streamed chat reply. Each piece is text, or an item of a `Stream`."""
    items = [chunk(piece) if isinstance(piece, str) else piece for piece in pieces]
    return Stream([*items, chunk(finish_reason="stop"), {"choices": [], "usage": usage}, DONE])


def as_stream(body):
    """The events in which OpenAI would send a whole reply: words, and calls in fragments."""
    choice = body["choices"][0]
    message = dict(choice["message"])
    text, tool_calls = message.pop("content") or "", message.pop("tool_calls", [])
    yield chunk(**message)
    yield from map(chunk, re.findall(r"\s*\S{1,400}|\s+", text))
    for index, whole in enumerate(tool_calls):
        function = whole.get("function") or {}
        if isinstance(arguments := function.get("arguments"), str):
            start = {**whole, "function": {**function, "arguments": arguments[:5]}}
            yield chunk(tool_calls=[{"index": index, **start}])
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": arguments[5:]}}])
        else:
            yield chunk(tool_calls=[{"index": index, **whole}])
    yield chunk(finish_reason=choice["finish_reason"])
    yield from ({"choices": [], "usage": body["usage"]}, DONE)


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
        """All but the questions about a model's window, which are in `window_requests`."""
        self.window_requests = []
        self.streams = True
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
        requests = [*self.window_requests, *self.requests]
        return "\n".join(f"{it.path} {it.query} {it.headers} {it.text}" for it in requests)

    def wait_for(self, number, ending="/chat/completions"):
        """Block until that many requests have come, and return the last of them."""
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.to(ending)) >= number, timeout=90)
        assert arrived, f"only {len(self.to(ending))} of {number} requests to {ending} came"
        return self.to(ending)[number - 1]

    def respond(self, request):
        with self._arrived:
            asks_window = request.path.endswith(_WINDOW_PATHS)
            (self.window_requests if asks_window else self.requests).append(request)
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
    disable_nagle_algorithm = True

    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        response = self.server.services.respond(request)
        try:
            if isinstance(response, Stream):
                self._stream(response.items, request)
            elif not (self._waited_for(response.until, request) and response.status):
                return
            elif self._should_stream(request, response):
                self._stream(as_stream(response.body), request)
            else:
                self._send(response)
        except ConnectionError:  # a client may give up on a reply
            request.hung_up.set()

    do_GET = do_POST

    def _waited_for(self, event, request):
        """False if the client hung up first."""
        while event and not event.is_set():
            if self.server.services.closed or self._client_left():
                request.hung_up.set()
                return False
        return True

    def _should_stream(self, request, response):
        is_chat = (
            isinstance(response.body, dict) and response.body.get("object") == "chat.completion"
        )
        return is_chat and self.server.services.streams and request.json.get("stream")

    def _stream(self, items, request):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for item in items:
            if isinstance(item, bytes):
                self.wfile.write(item)
            elif not isinstance(item, threading.Event):
                self.wfile.write(f"data: {json.dumps(item)}\n\n".encode())
            elif not self._waited_for(item, request):
                return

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
