"""Following a page's links: where each leads, or why it leads nowhere."""

import posixpath
from collections.abc import Sequence

from pi_lsp.errors import Refusal
from pi_lsp.text import File, Finding, RelPath
from pi_lsp.wiki.names import is_page
from pi_lsp.wiki.syntax import PageLink, Syntax, parse
from pi_lsp.wiki.vault import Vault


class Links:
    """Parses each page of one vault at most once."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._parsed: dict[RelPath, Syntax] = {}

    def syntax(self, file: File) -> Syntax:
        if file.path not in self._parsed:
            self._parsed[file.path] = parse(file.text)
        return self._parsed[file.path]

    def targets(self, source: RelPath, link: PageLink) -> Sequence[RelPath]:
        """The files that `link` may mean, likeliest first."""
        if not link.file:
            return [source]
        here, roots = posixpath.dirname(source), ["", self._vault.place.prefix]
        if link.file.startswith("/"):
            folders = roots
        elif link.file.startswith(("./", "../")):
            folders = [here]
        else:
            folders = [here, *roots] if link.markdown else ["", here, *roots]
        return self._vault.names.resolve(link.file, folders)

    def fault(self, source: RelPath, link: PageLink) -> str | None:
        """What is wrong with `link`, if anything."""
        targets = self.targets(source, link)
        if not targets:
            return f'No page or file is named "{link.file}".'
        if not link.fragment or any(self._has_anchor(path, link.fragment) for path in targets):
            return None
        page = self._vault.place.shown(targets[0]) if link.file else "This page"
        kind = "block" if link.fragment.startswith("^") else "heading"
        return f'{page} has no {kind} "{link.fragment}".'

    def _has_anchor(self, path: RelPath, fragment: str) -> bool:
        """True also where that cannot be known, as in a PDF."""
        if not is_page(path):
            return True
        try:
            syntax = self._parsed.get(path) or self.syntax(self._vault.read(path))
        except Refusal:
            return True
        return syntax.has_anchor(fragment)


def broken_links(vault: Vault, file: File) -> list[Finding]:
    """For one open page, whose path is relative to the vault's root."""
    links = Links(vault)
    return [
        Finding(link.span, fault, "warning", "broken-links")
        for link in links.syntax(file).links
        if (fault := links.fault(file.path, link))
    ]
