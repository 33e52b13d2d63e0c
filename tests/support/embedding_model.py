"""A tiny ONNX model that knows a few topics, and a hub on loopback that serves it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

TOPICS = (("kitten", "feline", "cat"), ("puppy", "canine", "dog"), ("bread", "loaf", "bake"))
INT8, FULL = "onnx/model_quantized.onnx", "onnx/model.onnx"


def model_files(weights=INT8, topics=TOPICS):
    """A word's vector is its topic's axis. Any other word has a little of an axis of its own."""
    words = {word: axis for axis, topic in enumerate(topics, 1) for word in topic}
    table = np.eye(len(topics) + 1, dtype=np.float32)[[0, *words.values()]]
    table[0] *= 0.01
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *words])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    return {"tokenizer.json": json.dumps(tokenizer).encode(), weights: _lookup_model(table)}


def _lookup_model(table):
    """One Gather node. The numbers are the fields of onnx.proto."""

    def value(name, element_type):
        return _message((1, name), (2, _message((1, _message((1, element_type))))))

    rows, columns = table.shape
    graph = _message(
        (1, _message((1, b"table"), (1, b"input_ids"), (2, b"hidden"), (4, b"Gather"))),
        (2, b"lookup"),
        (5, _message((1, rows), (1, columns), (2, 1), (8, b"table"), (9, table.tobytes()))),
        (11, value(b"input_ids", 7)),
        (12, value(b"hidden", 1)),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _message(*fields):
    def varint(number):
        return (
            bytes([number]) if number < 128 else bytes([number % 128 | 128]) + varint(number >> 7)
        )

    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


@contextmanager
def hub(files):
    """Gives the environment that names it, and the list of the files that are fetched."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = files.get(self.path.partition("/resolve/main/")[2])
            self.send_response(404 if data is None else 200)
            self.send_header("Content-Length", str(len(data or b"")))
            self.send_header("ETag", f'"{hashlib.sha256(data or b"").hexdigest()}"')
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return data

        def do_GET(self):
            if data := self.do_HEAD():
                fetched.append(self.path.partition("/resolve/main/")[2])
                self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}, fetched
        server.shutdown()
