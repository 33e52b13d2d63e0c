"""The server: which handler takes which method, the notifications, start-up and exit.

Every handler is an `async def`, so it runs on the event loop. It reaches the disk only by giving a
plain function to `asyncio.to_thread`.
"""

import asyncio
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types as lsp

from pi_lsp import __version__, system, workspace
from pi_lsp.app import MAX_PROJECTS, Project
from pi_lsp.attach import Listener
from pi_lsp.features import COMMAND_NAMES
from pi_lsp.lsp.actions import APPLY_COMMAND, OPEN_COMMAND, CodeActions
from pi_lsp.lsp.client import Client, read_options
from pi_lsp.lsp.diagnostics import Diagnostics
from pi_lsp.lsp.documents import BOM, OpenDocument
from pi_lsp.lsp.execute import Executor
from pi_lsp.lsp.navigation import Navigation
from pi_lsp.lsp.progress import IndexProgress, repeat_ends
from pi_lsp.lsp.protocol import RequestHandler
from pi_lsp.lsp.session import Session
from pi_lsp.lsp.warm_up import warm_up
from pi_lsp.lsp.writes import Writer

_THREADS = 32
"""Queries wait for the index in threads, and must leave some for diagnostics."""
_PARENT_POLL_SECONDS = 1
_CLOSE_SECONDS = 3


def run(stdin: BinaryIO, stdout: BinaryIO) -> None:
    asyncio.run(_Server().serve(stdin, stdout))


class _Server:
    """The handlers that change the server's state. Each records its change and returns."""

    def __init__(self) -> None:
        self._session = session = Session(self._open_project)
        self._diagnostics = Diagnostics(session)
        self._problems = list(session.app.settings_problems)
        self._watchdog: asyncio.Task[None] | None = None
        writer = Writer(session)
        self._listener = Listener(session.app, writer.for_agent)
        actions, navigation = CodeActions(session, writer), Navigation(session)

        request, notification = self._on_request, session.editor.on_notification
        request(lsp.INITIALIZE, self._initialize)
        request(lsp.SHUTDOWN, self._shut_down)
        request(lsp.WORKSPACE_EXECUTE_COMMAND, Executor(session, writer, actions).execute)
        request(lsp.TEXT_DOCUMENT_CODE_ACTION, actions.offer)
        request(lsp.CODE_ACTION_RESOLVE, actions.resolve)
        request(lsp.WORKSPACE_SYMBOL, navigation.symbols)
        request(lsp.TEXT_DOCUMENT_DEFINITION, navigation.definition)
        request(lsp.TEXT_DOCUMENT_DOCUMENT_LINK, navigation.links)
        notification(lsp.INITIALIZED, self._initialized)
        notification(lsp.EXIT, self._told_to_exit)
        notification(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, self._configure)
        notification(lsp.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._cancel)
        notification(lsp.TEXT_DOCUMENT_DID_OPEN, self._did_open)
        notification(lsp.TEXT_DOCUMENT_DID_CHANGE, self._did_change)
        notification(lsp.TEXT_DOCUMENT_DID_SAVE, self._did_save)
        notification(lsp.TEXT_DOCUMENT_DID_CLOSE, self._did_close)
        notification(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._did_change_files)
        notification(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._did_change_folders)

    def _on_request(self, method: str, handler: RequestHandler) -> None:
        async def answer(params: object) -> object:
            repeat_ends(self._session)
            return await handler(params)

        self._session.editor.on_request(method, answer)

    async def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        system.on_termination(self._exit)
        try:
            await self._session.editor.listen(stdin, stdout)
        finally:
            self._exit()

    async def _initialize(self, params: dict[str, Any]) -> lsp.InitializeResult:
        session = self._session
        session.client = client = Client(params)
        session.options, problems = read_options(
            session.options, params.get("initializationOptions")
        )
        self._problems += problems
        # An editor in another container is not seen, but its exit ends our input.
        if isinstance(pid := params.get("processId"), int) and system.process_exists(pid):
            self._watchdog = asyncio.create_task(self._exit_with(pid))
        await session.documents.set_folders(_first_folders(client))
        return lsp.InitializeResult(
            capabilities=_capabilities(),
            server_info=lsp.ServerInfo(name="pi-lsp", version=__version__),
        )

    async def _initialized(self, _: object) -> None:
        for problem in self._problems:
            self._session.say(problem, lsp.MessageType.Warning)
        for folder in reversed(self._session.documents.folders[:MAX_PROJECTS]):
            if folder.root:
                self._session.app.project(folder.root)

    async def _configure(self, params: lsp.DidChangeConfigurationParams) -> None:
        session, settings = self._session, params.settings
        section = settings.get("piLsp", settings) if isinstance(settings, dict) else None
        session.options, problems = read_options(session.options, section)
        for problem in problems:
            session.say(problem, lsp.MessageType.Warning)
        self._diagnostics.refresh()

    async def _cancel(self, params: lsp.WorkDoneProgressCancelParams) -> None:
        if cancel := self._session.cancels.get(params.token):
            cancel()

    async def _did_open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        language = getattr(item.language_id, "value", item.language_id)
        self._opened_or_edited(
            await self._session.documents.add(item.uri, language, item.text, item.version)
        )

    async def _did_change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        documents = self._session.documents
        uri, version = params.text_document.uri, params.text_document.version
        for change in params.content_changes if uri in documents.open else ():
            text, file = change.text, documents.open[uri].file
            # We ask for whole texts. Taking a range for one would lose the rest of the buffer.
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                start, end = self._session.positions(file).span(change.range)
                text = (BOM if file.bom else "") + file.text[:start] + text + file.text[end:]
            splits_pastes = self._session.client.is_neovim
            self._opened_or_edited(
                await documents.update(uri, text, version, splits_pastes=splits_pastes)
            )

    async def _did_save(self, params: lsp.DidSaveTextDocumentParams) -> None:
        if document := self._session.documents.open.get(params.text_document.uri):
            await self._session.documents.save(document.uri)
            self._touch([document.location])

    async def _did_close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        if document := self._session.documents.open.get(params.text_document.uri):
            self._touch([document.location])
            self._diagnostics.changed(self._session.documents.remove(document.uri))

    async def _did_change_files(self, params: lsp.DidChangeWatchedFilesParams) -> None:
        paths = _paths(change.uri for change in params.changes)
        self._touch(await asyncio.to_thread(lambda: [system.real_path(p) for p in paths]))

    async def _did_change_folders(self, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        app, documents = self._session.app, self._session.documents
        before = documents.roots()
        removed = _paths(folder.uri for folder in params.event.removed)
        kept = [folder.spelled for folder in documents.folders if folder.spelled not in removed]
        await documents.set_folders(kept + _paths(folder.uri for folder in params.event.added))
        for root in before - documents.roots():
            app.close_project(root)
            await self._listener.leave(root)
        for root in documents.roots() - before:
            app.project(root)
        self._diagnostics.refresh()

    def _opened_or_edited(self, document: OpenDocument) -> None:
        if document.root:
            self._session.app.project(document.root)
            if not document.is_saved:
                self._session.spawn(self._listener.come_first(document.root))
        self._diagnostics.changed(document)

    def _touch(self, locations: Iterable[Path | None]) -> None:
        for location in filter(None, locations):
            for root, project in self._session.app.projects.items():
                if location.is_relative_to(root):
                    project.workspace.touch(location.relative_to(root).as_posix())

    def _open_project(self, project: Project) -> None:
        session, loop = self._session, asyncio.get_running_loop()
        indexing = IndexProgress(session, project.root)

        def refresh() -> None:
            loop.call_soon_threadsafe(self._diagnostics.refresh, project.root)

        def progress(done: int, total: int) -> None:
            loop.call_soon_threadsafe(indexing.update, done, total)

        def start() -> None:
            project.workspace.watch()
            project.index.start(progress)

        async def open_it() -> None:
            await asyncio.to_thread(start)
            await warm_up(session.app, project)

        project.on_close = lambda: loop.call_soon_threadsafe(indexing.end)
        project.workspace.subscribe(refresh)
        session.spawn(open_it())
        session.spawn(self._listener.serve(project.root))

    async def _exit_with(self, pid: int) -> None:
        """Outlive no editor, even one that nobody has reaped."""
        await asyncio.sleep(0.1)  # keep psutil's import out of the reply to `initialize`
        while await asyncio.to_thread(lambda: workspace.is_running(pid)):
            await asyncio.sleep(_PARENT_POLL_SECONDS)
        self._exit()

    async def _shut_down(self, _: object) -> None:
        self._session.cancel_tasks()

    async def _told_to_exit(self, _: object) -> None:
        self._exit()

    def _exit(self) -> NoReturn:
        """Leave at once, since busy threads would hold up an ordinary exit."""

        def close() -> None:
            self._listener.close()
            self._session.app.close()

        try:
            closer = threading.Thread(target=close)
            closer.start()
            closer.join(_CLOSE_SECONDS)
        finally:
            os._exit(0 if self._session.editor.protocol.shut_down else 1)


def _paths(uris: Iterable[object]) -> list[Path]:
    return list(filter(None, (system.path_of_uri(uri) for uri in uris if isinstance(uri, str))))


def _first_folders(client: Client) -> list[Path]:
    listed = client.get("workspaceFolders") or ()
    folders = _paths(folder.get("uri") for folder in listed) or _paths([client.get("rootUri")])
    if not folders and (path := client.get("rootPath")):
        return [Path(os.path.abspath(path))]
    return folders


def _capabilities() -> lsp.ServerCapabilities:
    """As little as will do: editors give hover, rename and the like to only one server."""
    return lsp.ServerCapabilities(
        position_encoding=lsp.PositionEncodingKind.Utf16,
        text_document_sync=lsp.TextDocumentSyncOptions(
            open_close=True, change=lsp.TextDocumentSyncKind.Full, save=True
        ),
        execute_command_provider=lsp.ExecuteCommandOptions(
            commands=[*COMMAND_NAMES, OPEN_COMMAND, APPLY_COMMAND],
            work_done_progress=True,
        ),
        code_action_provider=lsp.CodeActionOptions(resolve_provider=True),
        workspace_symbol_provider=True,
        definition_provider=True,
        document_link_provider=lsp.DocumentLinkOptions(),
        workspace=lsp.WorkspaceOptions(
            workspace_folders=lsp.WorkspaceFoldersServerCapabilities(
                supported=True, change_notifications=True
            )
        ),
    )
