"""`workspace/executeCommand`."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp

from pi_lsp import system
from pi_lsp.commands import AnyCommand, Context, arg, explain, parameters, parse_arguments
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.features import load_command
from pi_lsp.lsp.actions import APPLY_COMMAND, OPEN_COMMAND, CodeActions
from pi_lsp.lsp.client import Delivery
from pi_lsp.lsp.delivery import ReportDelivery, ResultDelivery, show
from pi_lsp.lsp.documents import locate
from pi_lsp.lsp.progress import Progress
from pi_lsp.lsp.session import Session
from pi_lsp.lsp.writes import Writer

_QUIET_SECONDS = 0.5
_REPLY_SECONDS = 10
"""Under `report` delivery the response comes by then, well before Helix gives up on it."""


@dataclass(frozen=True)
class Envelope:
    """What any command's object may hold over LSP, beside its own arguments."""

    root: str | None = arg("The repository to run in. Default: where the user last worked.", None)
    uri: str | None = arg("A document whose repository to run in.", None)
    delivery: Delivery | None = arg("Overrides the option for this call.", None)
    report: bool = arg("With `result` delivery, save the result as a report too.", True)
    confirm: bool = arg(
        "Before an edit is applied, send the request `pi/confirmEdit` with the command's progress"
        " `token`, a `label` and the `diff`. The reply is true to apply it.",
        False,
    )
    typing: bool = arg(
        "For `pi.explore` at each keystroke: no model, reranker or served embedder is called.",
        False,
    )


@dataclass(frozen=True)
class _Target:
    path: str = arg("The file to show.")
    line: int = arg("The line to select.", 1)


class Executor:
    """Runs each command in its repository, and has its outcome delivered."""

    def __init__(self, session: Session, writer: Writer, actions: CodeActions) -> None:
        self._session = session
        self._writer = writer
        self._actions = actions

    async def execute(self, params: lsp.ExecuteCommandParams) -> dict[str, Any] | None:
        session = self._session
        delivery = session.options.delivery
        try:
            if params.command == OPEN_COMMAND:
                place = parse_arguments(_Target, _as_object(_Target, params.arguments or ()))
                session.spawn(
                    show(session, session.documents.current_root / place.path, place.line)
                )
                return None
            if params.command == APPLY_COMMAND:
                await self._actions.apply(_as_object(_Target, params.arguments or ()))
                return None
            command = await load_command(params.command)
            raw = _as_object(command.args, params.arguments or ())
            keys = [parameter.key for parameter in parameters(Envelope)]
            envelope = parse_arguments(Envelope, {key: raw.pop(key, None) for key in keys})
            delivery = envelope.delivery or delivery
            args = parse_arguments(command.args, raw)
            root = await self._root(envelope, command, args)
            # Showing a file is all that pi.report is for, so it does that under either delivery.
            if delivery == "result" and command.name != "pi.report":
                command = replace(command, report=command.report and envelope.report)
                return await self._start(ResultDelivery, command, args, root, envelope, params)
            work = self._start(ReportDelivery, command, args, root, envelope, params)
            return await self._reply_in_time(work)
        except Exception as error:
            if delivery == "report":
                session.say(explain(error), lsp.MessageType.Error)
            if isinstance(error, Refusal):
                error.args = (session.respelled(str(error)),)
            raise

    def _start(
        self,
        delivery_type: type[ResultDelivery],
        command: AnyCommand,
        args: object,
        root: Path,
        envelope: Envelope,
        params: lsp.ExecuteCommandParams,
    ) -> asyncio.Task[dict[str, Any]]:
        session = self._session
        title = " ".join(command.words).capitalize()
        progress = Progress(session, title, params.work_done_token, lambda: task.cancel())
        delivery = delivery_type(session, command, root, progress, self._writer, envelope.confirm)
        delivery.is_typing = envelope.typing and command.name == "pi.explore"
        context = Context(session.app, session.app.project(root), delivery)

        async def run() -> dict[str, Any]:
            # The progress ends first: in Helix, its end would wipe the result's message.
            with closing(progress):
                progress.begin_after(_QUIET_SECONDS)
                result = await command.run(context, args)
            return await delivery.deliver(result)

        task: asyncio.Task[dict[str, Any]] = asyncio.create_task(run())
        task.add_done_callback(lambda _: delivery.end_draft())
        return task

    async def _reply_in_time(self, work: asyncio.Task[dict[str, Any]]) -> dict[str, Any] | None:
        try:
            await asyncio.wait([work], timeout=_REPLY_SECONDS)
        except asyncio.CancelledError:
            work.cancel()
            raise
        if work.done():
            return work.result()
        self._session.spawn(self._finish(work))
        return None

    async def _finish(self, work: asyncio.Task[dict[str, Any]]) -> None:
        try:
            await work
        except Exception as error:
            self._session.say(explain(error), lsp.MessageType.Error)

    async def _root(self, envelope: Envelope, command: AnyCommand, args: object) -> Path:
        documents = self._session.documents
        current, folders, open_roots = documents.current_root, documents.folders, documents.roots()
        if envelope.root:
            if Path(envelope.root) in open_roots:
                return Path(envelope.root)
            return await asyncio.to_thread(_resolved_folder, envelope.root)
        if envelope.uri and (document := documents.open.get(envelope.uri)) and document.location:
            return document.root or current
        if envelope.uri and (path := system.path_of_uri(envelope.uri)):
            return (await asyncio.to_thread(locate, path, folders)).root or current
        # An absolute path chooses among the repositories that the editor has open.
        for path in _absolute_paths(command, args):
            root = (await asyncio.to_thread(locate, path, folders)).root
            if root and root in open_roots:
                return root
        return current


def _resolved_folder(root: str) -> Path:
    if not os.path.isdir(root):
        raise BadArguments(f"`root` must be a folder, and {root} is not one.")
    return system.real_path(root)


def _absolute_paths(command: AnyCommand, args: object) -> Iterator[Path]:
    for parameter in parameters(command.args):
        given = getattr(args, parameter.name) if parameter.about.path else None
        paths = [given] if isinstance(given, str) else given or ()
        yield from map(Path, filter(os.path.isabs, paths))


def _as_object(args: type[Any], arguments: Sequence[Any]) -> dict[str, object]:
    """`[{…}]`, or the first argument's value followed by an optional object."""
    match arguments:
        case [] | [None]:
            return {}
        case [dict() as named]:
            return dict(named)
        case [first] | [first, None] if parameters(args):
            return {parameters(args)[0].key: first}
        case [first, dict() as named] if parameters(args):
            return {**named, parameters(args)[0].key: first}
    if not parameters(args):
        raise BadArguments("This command takes no arguments.")
    key = parameters(args)[0].key
    raise BadArguments(
        f'`arguments` must be one object, or `{key}` in "quotes" and then an object.'
    )
