"""Lists the commands as tools, and answers each call."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from pi_lsp import __version__
from pi_lsp.app import App, Project
from pi_lsp.attach import client
from pi_lsp.commands import AnyCommand, Caller, Effect, explain, json_schema
from pi_lsp.errors import BadArguments
from pi_lsp.features import all_commands
from pi_lsp.mcp import roots
from pi_lsp.mcp.results import tool_error, tool_result
from pi_lsp.providers import keys_in

_INSTRUCTIONS = (
    "These tools work on the user's repository, and see the unsaved text in their editor."
)


def serve(root: Path, *, groups: Sequence[str] = (), follow_client: bool = False) -> None:
    """Offer the tools of `groups`, by default all, until standard input ends.

    With `follow_client`, `root` serves only a client that names no roots of its own.
    """
    with closing(App(lasting=True, on_open=_keep_fresh)) as app:
        asyncio.run(_Tools(app, _commands(groups), root, follow_client).serve())


def _keep_fresh(project: Project) -> None:
    """Watch and index in the background, so that a call finds the index ready."""

    def start() -> None:
        project.workspace.watch()
        project.index.start()

    threading.Thread(target=start, name="keep fresh", daemon=True).start()


def _commands(groups: Sequence[str]) -> dict[str, AnyCommand]:
    offered = [command for command in all_commands() if command.mcp]
    known = list(dict.fromkeys(command.words[0] for command in offered))
    if unknown := [group for group in groups if group not in known]:
        raise BadArguments(
            f"{unknown[0]} is not a group of tools. Give some of: {' '.join(known)}."
        )
    chosen = [command for command in offered if command.words[0] in (groups or known)]
    return {"_".join(command.words): command for command in chosen}


class _Tools:
    def __init__(
        self, app: App, commands: Mapping[str, AnyCommand], root: Path, follow_client: bool
    ) -> None:
        self._app = app
        self._commands = commands
        self._root = root
        self._follow_client = follow_client

    async def serve(self) -> None:
        advice = (command.advice for command in self._commands.values() if command.advice)
        server = Server(
            "pi-lsp",
            version=__version__,
            instructions=" ".join([_INSTRUCTIONS, *advice]),
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list(self, _: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(*tool) for tool in self._commands.items()])

    async def _call(
        self, ctx: ServerRequestContext, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        keys, arguments = keys_in(self._app.settings), call.arguments or {}
        if (command := self._commands.get(call.name)) is None:
            message = f"{call.name} is not a tool. The tools are {', '.join(self._commands)}."
            return tool_error(message, keys)
        if self._follow_client and (request := roots.request_in_result(ctx, call)):
            return request
        root = self._root
        if self._follow_client and (uris := await roots.of_client(ctx, call)):
            root = await asyncio.to_thread(roots.choose, uris, root, command, arguments)
        async with asyncio.TaskGroup() as reports:
            try:
                result = await client.run(self._app, root, command, arguments, _Agent(ctx, reports))
            except Exception as error:
                return await asyncio.to_thread(tool_error, explain(error), keys)
        return await asyncio.to_thread(tool_result, root, command, result, keys)


class _Agent(Caller):
    """The client of one call, whose progress is sent by tasks in `reports`."""

    is_model = True

    def __init__(self, ctx: ServerRequestContext, reports: asyncio.TaskGroup) -> None:
        self._ctx = ctx
        self._reports = reports
        self._steps = 0

    def progress(self, message: str) -> None:
        self._steps += 1
        self._reports.create_task(self._ctx.session.report_progress(self._steps, message=message))


def _describe(name: str, command: AnyCommand) -> types.Tool:
    """The list is sent with every request to the model, so it says nothing twice."""
    annotations = types.ToolAnnotations(
        read_only_hint=command.effect is Effect.READ, open_world_hint=command.online
    )
    if command.effect is not Effect.READ:
        annotations.destructive_hint = True
    return types.Tool(
        name=name,
        description=command.brief or command.doc,
        input_schema=json_schema(command.args, described=not command.brief),
        annotations=annotations,
    )
