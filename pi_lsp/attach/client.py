"""Runs a command in the editor's server when there is one, and here when there is not."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pi_lsp import commands
from pi_lsp.app import App
from pi_lsp.attach.address import announced, withdraw
from pi_lsp.commands import AnyCommand, Caller, Context, parse_arguments
from pi_lsp.config import settings_in_environment
from pi_lsp.errors import BadArguments, NeedsConsent, Refusal
from pi_lsp.features import find_command, respell_commands
from pi_lsp.system import channel

_GREETING_SECONDS = 2
"""How long a server has to greet us. A suspended editor's socket accepts, but stays silent."""


async def run(
    app: App, root: Path, command: AnyCommand, raw: Mapping[str, object], caller: Caller
) -> Any:
    """The command's result. This process's settings apply in either place.

    Errors and warnings name other commands as the caller would run them.
    """

    def respelled(message: str) -> str:
        return respell_commands(message, lambda name: _name_for(caller, name))

    try:
        result = await _run(app, root, command, raw, caller)
    except Refusal as refusal:
        refusal.args = (await asyncio.to_thread(respelled, str(refusal)),)
        raise
    if not result.warnings:
        return result
    warnings = await asyncio.to_thread(lambda: [respelled(text) for text in result.warnings])
    return replace(result, warnings=warnings)


def _name_for(caller: Caller, name: str) -> str:
    """An agent's tool where there is one, and otherwise the words for a shell."""
    words = name.split(".")[1:]
    is_tool = caller.is_model and find_command(name).mcp
    return f"`{'_'.join(words)}`" if is_tool else f"`pi-lsp {' '.join(words)}`"


async def _run(
    app: App, root: Path, command: AnyCommand, raw: Mapping[str, object], caller: Caller
) -> Any:
    args = parse_arguments(command.args, raw)
    # Git sets this for a commit's hooks. They judge what is being committed, which neither the
    # editor's buffers nor its process can see.
    connection = None if "GIT_INDEX_FILE" in os.environ else await connect(root)
    if connection is None:
        project = app.project(root)
        project.workspace.catch_up()  # an agent asks right after it writes
        return await command.run(Context(app, project, caller), args)
    reader, writer = connection
    request = {
        "root": str(root),
        "command": command.name,
        "arguments": raw,
        "isModel": caller.is_model,
        "environment": settings_in_environment(),
    }
    with closing(writer):
        writer.write(json.dumps(request).encode() + b"\n")
        while (line := await _read_line(reader)).endswith(b"\n"):
            match json.loads(line):
                case {"progress": message}:
                    caller.progress(message)
                case {"preview": result}:
                    caller.preview(commands.from_json(command.result, result))
                case {"draft": text, "replace": replaces}:
                    caller.draft(text, replaces)
                case {"result": result}:
                    return commands.from_json(command.result, result)
                case {"error": message, "consent": [question, argument]}:
                    raise NeedsConsent(message, question, argument)
                case {"error": message, "badArguments": bad_arguments}:
                    raise BadArguments(message) if bad_arguments else Refusal(message)
    raise Refusal("The editor's server stopped before it answered. Run the command again.")


async def connect(root: Path) -> channel.Streams | None:
    """A connection to a live server on `root`. What dead servers left behind is cleared."""
    for notice, address in await asyncio.to_thread(announced, root):
        try:
            reader, writer = await channel.connect(address)
        except ConnectionRefusedError:
            await asyncio.to_thread(withdraw, address, notice)
            continue
        except OSError:
            continue
        try:
            if await asyncio.wait_for(_read_line(reader), _GREETING_SECONDS):
                return reader, writer
        except TimeoutError:
            pass
        writer.close()
    return None


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except ConnectionError:
        return b""
