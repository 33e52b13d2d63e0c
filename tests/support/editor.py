"""A pytest-lsp client that keeps buffers and applies edits as an editor does."""

import asyncio
import json
import os
import re
import time
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types as lsp
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient
from pytest_lsp.client import register_lsp_features

PROFILES = ["neovim", "helix", "vscode"]

# A converter compiles a function for each type that it meets, so all clients share one.
_CONVERTER = default_converter()


async def eventually(condition, seconds=30):
    """The first true value of `condition()`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        value = await value if asyncio.iscoroutine(value) else value
        if value:
            return value
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.02)


@cache
def capabilities_of(profile):
    recorded = json.loads((Path(__file__).parent / f"capabilities/{profile}.json").read_text())
    return _CONVERTER.structure(recorded, lsp.ClientCapabilities)


def path_of(uri):
    return Path(unquote(urlsplit(uri).path))


def offset_of(text, position):
    starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))]
    start = starts[position.line]
    units = text[start:].encode("utf-16-le")[: 2 * position.character]
    return start + len(units.decode("utf-16-le"))


class Editor:
    """A `path` is relative to the root, absolute, or a URI like `untitled:1`. Lines count from 1.

    `client` is the pytest-lsp client, with `messages`, `shown_documents` and `progress_reports`.
    """

    def __init__(self, root):
        self.root = root
        self.client = LanguageClient(converter_factory=lambda: _CONVERTER)
        register_lsp_features(self.client)
        self.buffers = {}
        self.versions = {}
        self.applied = []
        """Every WorkspaceEdit that was applied."""
        self.previews = []
        self.refusal = None
        """Set it to a reason to make the editor refuse edits."""
        self._published = {}

    async def start(self, profile, env, folders, options):
        client = self.client
        del client.protocol.fm.features[lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]
        client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self._published.update({params.uri: params})
        )
        client.feature(lsp.WORKSPACE_APPLY_EDIT)(lambda params: self._apply_request(params))
        client.feature("pi/preview")(lambda params: self.previews.append(params))
        await client.start_io("pi-lsp", "serve", cwd=self.root, env=os.environ | (env or {}))
        self.process = client._server
        folders = [self.root] if folders is None else folders
        self.initialized = await client.initialize_session(
            lsp.InitializeParams(
                capabilities=capabilities_of(profile),
                root_uri=folders[0].as_uri() if folders else None,
                workspace_folders=[lsp.WorkspaceFolder(f.as_uri(), f.name) for f in folders],
                initialization_options=options,
            )
        )

    async def stop(self):
        if self.client.error and self.process.returncode is None:
            self.process.kill()
        elif self.process.returncode is None:
            await self.client.shutdown_session()
        await self.client.stop()

    def uri(self, path):
        is_uri = str(path).startswith(("untitled:", "file:"))
        return path if is_uri else (self.root / path).as_uri()

    def text(self, path):
        return self.buffers[self.uri(path)]

    def open(self, path, text=None, language="plaintext"):
        uri = self.uri(path)
        self.buffers[uri] = path_of(uri).read_bytes().decode("utf-8-sig") if text is None else text
        self.versions[uri] = self.versions.get(uri, 0) + 1
        item = lsp.TextDocumentItem(uri, language, self.versions[uri], self.buffers[uri])
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def change(self, path, text):
        uri = self.uri(path)
        self.buffers[uri] = text
        self.versions[uri] += 1
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(version=self.versions[uri], uri=uri),
                [lsp.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def save(self, path):
        location = path_of(self.uri(path))
        location.parent.mkdir(parents=True, exist_ok=True)
        location.write_bytes(self.text(path).encode())
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self.identifier(path)))

    def close(self, path):
        del self.buffers[self.uri(path)]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.identifier(path)))

    def identifier(self, path):
        return lsp.TextDocumentIdentifier(self.uri(path))

    async def run(self, command, *arguments, token=None, request_id=None):
        """The command's result. A refusal raises `pygls.exceptions.JsonRpcException`."""
        if token is not None:
            self.client.progress_reports[token] = []
        params = lsp.ExecuteCommandParams(command, list(arguments), work_done_token=token)
        return await self.client.protocol.send_request_async(
            lsp.WORKSPACE_EXECUTE_COMMAND, params, request_id
        )

    async def diagnostics(self, path, until=lambda diagnostics: True):
        """The diagnostics for the buffer's current version, once `until` holds for them."""
        uri = self.uri(path)

        def ready():
            published = self._published.get(uri)
            version = self.versions[uri] if uri in self.buffers else None
            return published and published.version == version and until(published.diagnostics)

        try:
            await eventually(ready)
        except AssertionError:
            raise AssertionError(f"last published: {self._published.get(uri)}") from None
        return list(self._published[uri].diagnostics)

    def marked(self, path, range_):
        """The text under a range."""
        text = self.text(path)
        return text[offset_of(text, range_.start) : offset_of(text, range_.end)]

    async def actions(self, path, line, column=0, end=None):
        """The code actions at a place, or from there to `end`, a `(line, column)`; by title."""
        last_line, last_column = end or (line, column)
        range_ = lsp.Range(lsp.Position(line - 1, column), lsp.Position(last_line - 1, last_column))
        params = lsp.CodeActionParams(
            text_document=self.identifier(path), range=range_, context=lsp.CodeActionContext([])
        )
        return {
            a.title: a if isinstance(a, lsp.CodeAction) else lsp.CodeAction(a.title, command=a)
            for a in await self.client.text_document_code_action_async(params)
        }

    async def choose(self, action):
        """Resolves the action, applies its edit, and returns its command's result."""
        action = await self.client.code_action_resolve_async(action)
        if action.edit:
            assert self._apply(action.edit), "the edit was stale"
        if action.command:
            return await self.run(action.command.command, *action.command.arguments)
        return None

    def _apply_request(self, params):
        applied = not self.refusal and self._apply(params.edit)
        return lsp.ApplyWorkspaceEditResult(applied, failure_reason=self.refusal)

    def _apply(self, edit):
        """As Neovim and Helix do it: files are created empty, and every text stays unsaved."""
        targets = [c.text_document for c in edit.document_changes if hasattr(c, "text_document")]
        if any(t.version not in (None, self.versions.get(t.uri)) for t in targets):
            return False
        for change in edit.document_changes:
            if isinstance(change, lsp.CreateFile):
                path_of(change.uri).parent.mkdir(parents=True, exist_ok=True)
                path_of(change.uri).touch()
            elif isinstance(change, lsp.DeleteFile):
                path_of(change.uri).unlink()
                if change.uri in self.buffers:
                    self.close(change.uri)
            else:
                self._edit(change.text_document.uri, change.edits)
        self.applied.append(edit)
        return True

    def _edit(self, uri, edits):
        if uri not in self.buffers:
            self.open(uri)
        text = original = self.buffers[uri]
        for edit in sorted(edits, key=lambda edit: edit.range.start)[::-1]:
            start, end = offset_of(original, edit.range.start), offset_of(original, edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        self.change(uri, text)
