"""The server's life: which handler takes which method, start-up, and exit."""

import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from lsprotocol import types as lsp

from pi_lsp import __version__
from pi_lsp.app import MAX_PROJECTS, Project
from pi_lsp.attach import Listener
from pi_lsp.features import COMMAND_NAMES
from pi_lsp.lsp.actions import CodeActions
from pi_lsp.lsp.diagnostics import Diagnostics
from pi_lsp.lsp.edits import EditorCaller
from pi_lsp.lsp.execute import OPEN_COMMAND, Executor
from pi_lsp.lsp.navigation import Navigation
from pi_lsp.lsp.options import read_options
from pi_lsp.lsp.positions import to_location
from pi_lsp.lsp.progress import IndexProgress
from pi_lsp.lsp.session import Session
from pi_lsp.lsp.sync import Sync

_THREADS = 32
"""Queries wait for the index in threads, and must leave some for diagnostics."""
_PARENT_POLL_SECONDS = 1
_CLOSE_SECONDS = 3


def run(stdin: BinaryIO, stdout: BinaryIO) -> None:
    asyncio.run(_Server().serve(stdin, stdout))


class _Server:
    def __init__(self) -> None:
        self._session = session = Session(self._open_project)
        self._diagnostics = Diagnostics(session)
        self._problems = list(session.app.settings_problems)
        self._watchdog: asyncio.Task[None] | None = None
        editor = EditorCaller(session)
        self._listener = Listener(session.app, editor)
        sync = Sync(session, self._diagnostics, self._listener.leave)
        actions, navigation = CodeActions(session), Navigation(session)

        on = session.editor.on
        on(lsp.INITIALIZE, self._initialize)
        on(lsp.INITIALIZED, self._initialized)
        on(lsp.SHUTDOWN, lambda _: session.cancel_tasks())
        on(lsp.EXIT, lambda _: self._exit())
        on(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, self._configure)
        on(lsp.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._cancel)
        on(lsp.TEXT_DOCUMENT_DID_OPEN, sync.did_open)
        on(lsp.TEXT_DOCUMENT_DID_CHANGE, sync.did_change)
        on(lsp.TEXT_DOCUMENT_DID_SAVE, sync.did_save)
        on(lsp.TEXT_DOCUMENT_DID_CLOSE, sync.did_close)
        on(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, sync.did_change_files)
        on(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, sync.did_change_folders)
        on(lsp.WORKSPACE_EXECUTE_COMMAND, Executor(session, editor).execute)
        on(lsp.TEXT_DOCUMENT_CODE_ACTION, actions.offer)
        on(lsp.CODE_ACTION_RESOLVE, actions.resolve)
        on(lsp.WORKSPACE_SYMBOL, navigation.symbols)
        on(lsp.TEXT_DOCUMENT_DEFINITION, navigation.definition)
        on(lsp.TEXT_DOCUMENT_DOCUMENT_LINK, navigation.links)

    async def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(signal_number, self._exit)
        try:
            await self._session.editor.listen(stdin, stdout)
        finally:
            self._exit()

    def _initialize(self, params: lsp.InitializeParams) -> lsp.InitializeResult:
        session = self._session
        session.capabilities = params.capabilities
        session.options, problems = read_options(session.options, params.initialization_options)
        self._problems += problems
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        folders = [folder for folder in map(to_location, uris) if folder]
        if not folders and params.root_path:
            folders = [Path(params.root_path).resolve()]
        session.documents.set_folders(folders)
        # An editor in another container is not seen, but its exit ends our input.
        if params.process_id and _is_running(params.process_id):
            self._watchdog = asyncio.create_task(self._exit_with(params.process_id))
        return lsp.InitializeResult(
            capabilities=_capabilities(),
            server_info=lsp.ServerInfo(name="pi-lsp", version=__version__),
        )

    def _initialized(self, _: object) -> None:
        for problem in self._problems:
            self._session.editor.say(problem, lsp.MessageType.Warning)
        documents = self._session.documents
        for folder in reversed(documents.folders[:MAX_PROJECTS]):
            if root := documents.root_of(folder):
                self._session.app.project(root)

    def _configure(self, params: lsp.DidChangeConfigurationParams) -> None:
        session, settings = self._session, params.settings
        section = settings.get("piLsp", settings) if isinstance(settings, dict) else None
        session.options, problems = read_options(session.options, section)
        for problem in problems:
            session.editor.say(problem, lsp.MessageType.Warning)
        self._diagnostics.refresh()

    def _cancel(self, params: lsp.WorkDoneProgressCancelParams) -> None:
        if cancel := self._session.cancels.get(params.token):
            cancel()

    def _open_project(self, project: Project) -> None:
        session, loop = self._session, asyncio.get_running_loop()
        indexing = IndexProgress(session, project.root)

        def refresh() -> None:
            loop.call_soon_threadsafe(self._diagnostics.refresh, project.root)

        def progress(done: int, total: int) -> None:
            loop.call_soon_threadsafe(indexing.update, done, total)

        project.on_close = lambda: loop.call_soon_threadsafe(indexing.end)
        project.workspace.subscribe(refresh)
        project.workspace.watch()
        session.spawn(asyncio.to_thread(lambda: project.index.start(progress)))
        session.spawn(self._listener.serve(project.root))

    async def _exit_with(self, pid: int) -> None:
        """Outlive no editor, even one that nobody has reaped."""
        await asyncio.sleep(0.1)  # keep the import out of the reply to `initialize`
        import psutil

        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(_PARENT_POLL_SECONDS)
        self._exit()

    def _exit(self) -> NoReturn:
        """Leave at once, since busy threads would hold up an ordinary exit."""
        try:
            self._listener.close()
            closer = threading.Thread(target=self._session.app.close)
            closer.start()
            closer.join(_CLOSE_SECONDS)
        finally:
            os._exit(0 if self._session.editor.protocol.shut_down else 1)


def _is_running(pid: int) -> bool:
    with suppress(OSError, OverflowError):
        os.kill(pid, 0)
        return pid > 0
    return False


def _capabilities() -> lsp.ServerCapabilities:
    """As little as will do: editors give hover, rename and the like to only one server."""
    return lsp.ServerCapabilities(
        position_encoding=lsp.PositionEncodingKind.Utf16,
        text_document_sync=lsp.TextDocumentSyncOptions(
            open_close=True, change=lsp.TextDocumentSyncKind.Full, save=True
        ),
        execute_command_provider=lsp.ExecuteCommandOptions(
            commands=[*COMMAND_NAMES, OPEN_COMMAND],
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
