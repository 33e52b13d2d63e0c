"""The channel on which an editor's server takes commands from this user's other processes."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from pi_lsp import __version__
from pi_lsp.app import App, Project
from pi_lsp.attach.address import announce, withdraw
from pi_lsp.commands import Caller, Context, Result, explain, parse_arguments, to_json
from pi_lsp.config import load_settings
from pi_lsp.errors import BadArguments, NeedsConsent
from pi_lsp.features import load_command
from pi_lsp.system import channel
from pi_lsp.text import FileEdit

logger = logging.getLogger(__name__)


Write = Callable[[Project, str, Sequence[FileEdit]], Awaitable[list[str]]]
"""Applies the edits of a shell or an agent under a label, and returns warnings."""


class Listener:
    """Takes commands for the repositories that the editor has open."""

    def __init__(self, app: App, write: Write) -> None:
        self._app = app
        self._write = write
        self._address: str | None = None
        self._notices: dict[Path, Path] = {}
        self._changing = asyncio.Lock()

    async def serve(self, root: Path) -> None:
        """Take commands for `root` from now on."""
        try:
            async with self._changing:
                self._address = self._address or await channel.listen(self._accept)
                self._notices[root] = await asyncio.to_thread(announce, root, self._address)
        except OSError as error:
            logger.warning("The CLI and agents will work from disk, not this editor: %s", error)

    async def come_first(self, root: Path) -> None:
        """The user is typing here, so this editor is the one to ask among several on `root`."""
        if notice := self._notices.get(root):
            with suppress(OSError):
                await asyncio.to_thread(channel.renew, notice)

    async def leave(self, root: Path) -> None:
        async with self._changing:
            if notice := self._notices.pop(root, None):
                with suppress(OSError):
                    await asyncio.to_thread(notice.unlink)

    def close(self) -> None:
        if self._address:
            withdraw(self._address, *self._notices.values())

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _RemoteCaller(writer, self._write)
        with closing(writer), suppress(ConnectionError):
            client.send(version=__version__)  # the greeting
            if request := await reader.readline():
                work = asyncio.create_task(self._answer(client, request))
                try:
                    await reader.read()  # until the client has its answer, or gives up
                finally:
                    work.cancel()

    async def _answer(self, client: "_RemoteCaller", line: bytes) -> None:
        try:
            request = json.loads(line)
            client.is_model = request["isModel"]
            command = await load_command(request["command"])
            args = parse_arguments(command.args, request["arguments"])
            settings = await asyncio.to_thread(load_settings, request["environment"])
            app = self._app.with_settings(*settings)
            context = Context(app, app.project(Path(request["root"])), client)
            context.project.workspace.catch_up()  # an agent asks right after it writes
            result = await command.run(context, args)
            client.send(
                result=to_json(replace(result, warnings=[*result.warnings, *client.warnings]))
            )
        except NeedsConsent as error:
            consent = [error.question, error.argument]
            client.send(error=str(error), consent=consent)
        except Exception as error:
            client.send(error=explain(error), badArguments=isinstance(error, BadArguments))


class _RemoteCaller(Caller):
    """The shell or agent at the other end of one connection."""

    def __init__(self, writer: asyncio.StreamWriter, write: Write) -> None:
        self.warnings: list[str] = []
        self._writer = writer
        self._write = write

    def send(self, **event: object) -> None:
        self._writer.write(json.dumps(event).encode() + b"\n")

    def progress(self, message: str) -> None:
        self.send(progress=message)

    def preview(self, result: Result) -> None:
        self.send(preview=to_json(result))

    def draft(self, text: str, replace: bool) -> None:
        self.send(draft=text, replace=replace)

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        self.warnings += await self._write(project, label, edits)
