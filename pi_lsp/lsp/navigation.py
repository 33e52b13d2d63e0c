"""Getting to the code: `?` questions in the symbol picker, and the locations in a report."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lsprotocol import types as lsp

from pi_lsp import packages, system
from pi_lsp.commands import Caller, Context, parse_arguments
from pi_lsp.features import load_command
from pi_lsp.lsp.documents import OpenDocument
from pi_lsp.lsp.positions import line_range
from pi_lsp.lsp.session import Session
from pi_lsp.text import Location, Span, find_locations, shorten


class _ReportLink(NamedTuple):
    cited: Location
    target: Path


_LABEL_CHARS = 28
"""Anything longer pushes the path out of Helix's picker."""
_KINDS = {kind.name.lower(): kind for kind in lsp.SymbolKind} | {
    "trait": lsp.SymbolKind.Interface,
    "type": lsp.SymbolKind.Class,
    "macro": lsp.SymbolKind.Function,
    "declaration": lsp.SymbolKind.Function,
    "heading": lsp.SymbolKind.String,
}


class Navigation:
    """The requests that answer with places in the code."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def symbols(self, params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
        """Other queries belong to the user's main server."""
        before, mark, question = params.query.lstrip().partition("?")
        if before or not mark or not question.strip():
            return []
        documents = self._session.documents
        app = self._session.app
        project = app.project(documents.current_root)
        explore = await load_command("pi.explore")
        args = parse_arguments(explore.args, {"query": question.strip()})
        result = await explore.run(Context(app, project, PickerCaller()), args)
        return [
            lsp.SymbolInformation(
                name=shorten(place.symbol or place.label, _LABEL_CHARS)
                or PurePosixPath(place.path).name,
                kind=_KINDS.get(place.kind, lsp.SymbolKind.File),
                location=lsp.Location(
                    uri=documents.uri_of(project.root / place.path), range=line_range(place.line)
                ),
                container_name=place.tier,
            )
            for place in result.places
        ]

    async def definition(self, params: lsp.DefinitionParams) -> lsp.Location | None:
        """The location under the cursor in a report, else the first on its line."""
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None or not document.is_report:
            return None
        offset = self._session.positions(document.file).offset(params.position)
        line = document.file.lines.span(document.file.lines.line_at(offset))
        nearby = [link for link in await self._links(document) if link.cited.span.touches(line)]
        under = [link for link in nearby if link.cited.span.touches(Span(offset, offset))]
        if not nearby:
            return None
        cited, target = (under or nearby)[0]
        uri = self._session.documents.uri_of(target)
        return lsp.Location(uri=uri, range=line_range(cited.line))

    async def links(self, params: lsp.DocumentLinkParams) -> list[lsp.DocumentLink]:
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None or not document.is_report:
            return []
        positions = self._session.positions(document.file)
        return [
            lsp.DocumentLink(
                range=positions.range(cited.span),
                target=f"{self._session.documents.uri_of(target)}#L{cited.line}",
            )
            for cited, target in await self._links(document)
        ]

    async def _links(self, report: OpenDocument) -> list[_ReportLink]:
        session = self._session
        open_files = {document.location for document in session.documents.open.values()}
        return await asyncio.to_thread(_links_in, report, session.app.settings.wiki, open_files)


def _links_in(report: OpenDocument, wiki: Path, open_files: set[Path | None]) -> list[_ReportLink]:
    """A model wrote some of these, so they lead only into the repository, wiki or a package."""
    vault = system.real_path(wiki)
    homes = [home for home in (report.root, vault / "wiki", vault) if home]
    locations = list(find_locations(report.file.text.replace("\0", " ")))
    starts = [*_package_folders(report, locations), *homes]
    links = []
    for cited in locations:
        for start in starts:
            if system.is_unsafe_spelling(cited.path, start):
                continue
            target = system.real_path(start / cited.path)
            is_there = target in open_files or os.path.isfile(target)
            if is_there and (any(map(target.is_relative_to, homes)) or _is_installed(target)):
                links.append(_ReportLink(cited, target))
                break
    return links


def _package_folders(report: OpenDocument, locations: Sequence[Location]) -> list[Path]:
    """Where an answer's paths may start, if the report's first place is in an installed package."""
    lines = report.file.lines
    for cited in locations:
        is_first_place = lines.text(lines.line_at(cited.span.start)).startswith("1. ")
        is_safe = report.root and not system.is_unsafe_spelling(cited.path, report.root)
        if is_first_place and is_safe and os.path.isabs(cited.path) and _is_installed(cited.path):
            return [it for it in reversed(Path(cited.path).parents) if _is_installed(it / "file")]
    return []


def _is_installed(location: Path | str) -> bool:
    return packages.package_of_path(str(location)) is not None


class PickerCaller(Caller):
    """The symbol picker, which asks again at each keystroke."""

    is_typing = True
