"""Getting to the code: `?` questions in the symbol picker, and the locations in a report."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lsprotocol import types as lsp

from pi_lsp.commands import Caller, Context, parse_arguments
from pi_lsp.config import Settings
from pi_lsp.features import load_command
from pi_lsp.lsp.documents import OpenDocument
from pi_lsp.lsp.positions import line_range, to_offset, to_range
from pi_lsp.lsp.session import Session
from pi_lsp.text import Location, find_locations


class Navigation:
    def __init__(self, session: Session) -> None:
        self._session = session

    async def symbols(self, params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
        """Other queries belong to the user's main server."""
        before, mark, question = params.query.lstrip().partition("?")
        if before or not mark or not question.strip():
            return []
        documents = self._session.documents
        # This fires as the user types, so it runs with no model and no reranker.
        app = self._session.app.with_settings(Settings())
        project = app.project(documents.current_root)
        explore = await load_command("pi.explore")
        args = parse_arguments(explore.args, {"query": question.strip()})
        result = await explore.run(Context(app, project, Caller()), args)
        return [
            lsp.SymbolInformation(
                name=hit.symbols[0] if hit.symbols else PurePosixPath(hit.path).name,
                kind=lsp.SymbolKind.File,
                location=lsp.Location(
                    uri=documents.uri_of(project.root / hit.path), range=line_range(hit.line)
                ),
                container_name=hit.tier,  # anything longer pushes the path out of Helix's picker
            )
            for hit in result.files
        ]

    def definition(self, params: lsp.DefinitionParams) -> lsp.Location | None:
        """The location under the cursor in a report, else the first on its line."""
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None or not document.is_report:
            return None
        offset, lines = to_offset(document.file, params.position), document.file.lines
        line = lines.span(lines.line_at(offset))
        nearby = [found for found in self._targets(document) if found[0].span.touches(line)]
        nearby.sort(key=lambda found: not found[0].span.start <= offset <= found[0].span.end)
        if not nearby:
            return None
        location, target = nearby[0]
        return lsp.Location(
            uri=self._session.documents.uri_of(target), range=line_range(location.line)
        )

    def links(self, params: lsp.DocumentLinkParams) -> list[lsp.DocumentLink]:
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None or not document.is_report:
            return []
        return [
            lsp.DocumentLink(
                range=to_range(document.file, location.span),
                target=f"{target.as_uri()}#L{location.line}",
            )
            for location, target in self._targets(document)
        ]

    def _targets(self, report: OpenDocument) -> Iterator[tuple[Location, Path]]:
        """A model wrote some of these, so they lead only into the repository or the wiki."""
        vault = self._session.app.settings.wiki.resolve()
        homes = [home for home in (report.root, vault / "wiki", vault) if home]
        for location in find_locations(report.file.text.replace("\0", " ")):
            for home in homes:
                target = Path(os.path.realpath(home / location.path))
                exists = os.path.isfile(target) or self._session.documents.at(target)
                if exists and target.is_relative_to(home):
                    yield location, target
                    break
