"""Lists the commands as tools, and answers each call."""

import asyncio
from contextlib import closing
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from pi_lsp import __version__
from pi_lsp.app import App
from pi_lsp.attach import client
from pi_lsp.commands import AnyCommand, Caller, Effect, explain, json_schema, to_json
from pi_lsp.features import all_commands
from pi_lsp.providers import keys_in, mask

_INSTRUCTIONS = (
    "Call explore to find where or how this repository does something, before you grep."
    " Call rules_list before you write a file. While the user's editor is open on the repository,"
    " these tools see its unsaved text, and edit changes its buffers, not the disk."
)


async def serve(root: Path) -> None:
    """Serve `root` until standard input ends.

    No watcher runs: an agent asks right after it writes, so each call looks at the disk itself.
    """
    tools = {"_".join(command.words): command for command in all_commands() if command.mcp}

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(*tool) for tool in tools.items()])

    async def call_tool(
        ctx: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (command := tools.get(params.name)) is None:
            return _error(f"{params.name} is not a tool. The tools are {', '.join(tools)}.")
        async with asyncio.TaskGroup() as reports:
            try:
                caller = _Agent(ctx, reports)
                result = await client.run(app, root, command, params.arguments or {}, caller)
            except Exception as error:
                return _error(await masked(explain(error)))
        text = types.TextContent(text=await masked(command.to_markdown(result)))
        return types.CallToolResult(
            content=[text], structured_content=await masked(to_json(result))
        )

    async def masked(value: Any) -> Any:
        return await asyncio.to_thread(_masked, value, keys_in(app.settings))

    server = Server(
        "pi-lsp",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    with closing(App(lasting=True)) as app:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _Agent(Caller):
    is_model = True

    def __init__(self, ctx: ServerRequestContext, reports: asyncio.TaskGroup) -> None:
        self._ctx = ctx
        self._reports = reports
        self._steps = 0

    def progress(self, message: str) -> None:
        self._steps += 1
        self._reports.create_task(self._ctx.session.report_progress(self._steps, message=message))


def _describe(name: str, command: AnyCommand) -> types.Tool:
    return types.Tool(
        name=name,
        description=command.doc,
        input_schema=json_schema(command.args),
        annotations=types.ToolAnnotations(
            read_only_hint=command.effect is Effect.READ,
            destructive_hint=command.effect is not Effect.READ,
            open_world_hint=command.online,
        ),
    )


def _masked(value: object, keys: tuple[str, ...]) -> object:
    """An agent sends what it reads to a model. The SDK also cannot send a lone surrogate."""
    if isinstance(value, dict):
        return {key: _masked(item, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, keys) for item in value]
    return mask(value, keys) if isinstance(value, str) else value


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
