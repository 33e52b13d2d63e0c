"""Which repository a call is about: one of the client's roots, or the folder we were started in."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from pi_lsp import system
from pi_lsp.commands import AnyCommand, parameters
from pi_lsp.errors import Refusal
from pi_lsp.workspace import confine, find_repository

_REQUEST = "roots"
_REPLY_SECONDS = 5


def request_in_result(
    ctx: ServerRequestContext, call: types.CallToolRequestParams
) -> types.InputRequiredResult | None:
    """From MCP 2026-07-28 on, a server asks in a result, and is called again with the answer."""
    if _has_roots(ctx) and not ctx.session.can_send_request and call.input_responses is None:
        return types.InputRequiredResult(input_requests={_REQUEST: types.ListRootsRequest()})
    return None


async def of_client(ctx: ServerRequestContext, call: types.CallToolRequestParams) -> list[str]:
    """The URIs of the client's roots. They are asked for on each call, since they can change."""
    reply = (call.input_responses or {}).get(_REQUEST)
    if _has_roots(ctx) and ctx.session.can_send_request:
        with suppress(MCPError, TimeoutError, ValueError):
            async with asyncio.timeout(_REPLY_SECONDS):
                reply = await ctx.session.send_request(
                    types.ListRootsRequest(), types.ListRootsResult
                )
    return (
        [str(root.uri) for root in reply.roots] if isinstance(reply, types.ListRootsResult) else []
    )


def choose(
    uris: list[str], started_in: Path, command: AnyCommand, arguments: Mapping[str, object]
) -> Path:
    """The root that holds an absolute path of the call, else where we started, else the first."""
    folders = map(system.real_path, filter(None, map(system.path_of_uri, uris)))
    roots = [find_repository(folder) or folder for folder in folders if folder.is_dir()]
    for path in _absolute_paths(command, arguments):
        if around := [root for root in roots if _holds(root, path)]:
            return max(around)
    return started_in if started_in in roots or not roots else roots[0]


def _holds(root: Path, path: str) -> bool:
    with suppress(Refusal):
        confine(root, path)
        return True
    return False


def _has_roots(ctx: ServerRequestContext) -> bool:
    capabilities = ctx.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


def _absolute_paths(command: AnyCommand, arguments: Mapping[str, object]) -> Iterator[str]:
    for parameter in parameters(command.args):
        given = arguments.get(parameter.key) if parameter.about.path else None
        for path in given if isinstance(given, list) else [given]:
            if isinstance(path, str) and os.path.isabs(path) and path.isprintable():
                yield path
