"""The raw channel to a server, for what a test client would hide or could not send."""

import json

APPLIES_EDITS = {"workspace": {"applyEdit": True}}


class Channel:
    def __init__(self, process):
        self.process = process
        self.passed = []
        """The messages that were read on the way to another."""

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())

    def request(self, method, **fields):
        self.write(json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, **fields}).encode())
        return self.response()

    def open(self, location, text, version=1):
        item = {"uri": location.as_uri(), "languageId": "python", "version": version, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def start(self, name, *arguments):
        """Sends a command, and does not wait for its response."""
        params = {"command": name, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "workspace/executeCommand"}
        self.write(json.dumps(request | {"params": params}).encode())

    def command(self, name, *arguments):
        params = {"command": name, "arguments": arguments}
        return self.request("workspace/executeCommand", params=params)

    def reply(self, method, **fields):
        """Answers the server's next request of that kind."""
        asked = self.response(method)
        self.write(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **fields}).encode())
        return asked["params"]

    def response(self, method=None):
        while True:
            header = self.process.stdout.readline()
            assert header.startswith(b"Content-Length: "), header
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(header.split()[1])))
            if message.get("method") == method:
                return message
            self.passed.append(message)

    def initialize(self, root, parent=None, capabilities=APPLIES_EDITS, **more):
        options = {"delivery": "result"}
        params = {"rootUri": root.as_uri(), "processId": parent, "initializationOptions": options}
        reply = self.request("initialize", params=params | {"capabilities": capabilities} | more)
        self.notify("initialized", {})
        return reply
