"""Saving a text as a new page. Whatever a model makes of it, the page holds the text itself."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import yaml

from pi_lsp import system
from pi_lsp.app import gate
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.markdown import fence_opening, fenced, find_fences
from pi_lsp.text import File, FileDiff, RelPath, one_line, split_lines
from pi_lsp.usage import Meter
from pi_lsp.wiki.stash.additions import edit_to_add, find_additions
from pi_lsp.wiki.stash.distil import distil
from pi_lsp.wiki.vault.names import slug
from pi_lsp.wiki.vault.pages import Vault, VaultLayout
from pi_lsp.wiki.wiki import Wiki

logger = logging.getLogger(__name__)

_FORMAT = 1
_TITLE_CHARS = 80
_NAME_CHARS = 50
_H1 = re.compile(r"\s*+# ++([^\r\n]*\w[^\r\n]*)")


@dataclass(frozen=True)
class Clipping:
    text: str
    note: str
    origin: str


@dataclass(frozen=True)
class Stashed:
    path: str
    title: str
    additions: list[FileDiff]
    """Against other pages. Nothing here applies them."""
    folder: Path
    warnings: Sequence[str] = ()


async def stash_text(
    wiki: Wiki,
    settings: Settings,
    meter: Meter,
    clipping: Clipping,
    progress: Callable[[str], None],
) -> Stashed:
    if re.search("[\0\ud800-\udfff]", clipping.text + clipping.note + clipping.origin):
        raise Refusal("That is binary, or not UTF-8, so it was not stashed. Give plain text.")
    warnings = await asyncio.to_thread(_prepare, wiki)
    distilled = None
    if settings.cheap_model:
        try:
            distilled, more = await distil(
                wiki, settings, meter, clipping.text, clipping.note, progress
            )
            warnings += more
        except Exception as error:  # not even a fault of ours may lose the text
            if not isinstance(error, Refusal):
                logger.exception("Distilling failed")
            warnings.append(f"The text was saved as it is. {error}")
    stashed = await asyncio.to_thread(_save, wiki, clipping, distilled)
    return replace(stashed, warnings=warnings)


def _prepare(wiki: Wiki) -> list[str]:
    """Asks the gate before a model is paid, and starts the wiki if there is none."""
    gate.check(VaultLayout.of(wiki.location).folder, ["page.md"])
    if wiki.exists():
        return []
    try:
        wiki.location.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"Cannot create the wiki at {wiki.location}: {error.strerror}. Set PI_LSP_WIKI."
        ) from error
    return [f"There was no wiki at {wiki.location}, so one was started. PI_LSP_WIKI moves it."]


def _save(wiki: Wiki, clipping: Clipping, distilled: str | None) -> Stashed:
    vault = wiki.vault()
    title, text = _compose(clipping, distilled)
    path = _create(vault, _folder(vault, "concepts" if distilled else "sources"), title, text)
    diffs = []
    for addition in find_additions(vault, File(path, text)) if distilled else ():
        with suppress(Refusal):
            shown = RelPath(vault.layout.shown(addition.target))
            target = replace(vault.read(addition.target), path=shown)
            diffs.append(edit_to_add(target, addition, path).diff())
    return Stashed(vault.layout.shown(path), title, diffs, vault.layout.folder)


def _compose(clipping: Clipping, distilled: str | None) -> tuple[str, str]:
    """The page's title and its whole text."""
    body = distilled or clipping.text
    if heading := _H1.match(body[:2_000]):
        title = _plain_title(heading[1])
    else:
        title = _plain_title(clipping.note) or _plain_title(clipping.text) or "Stashed text"
        body = f"# {title}\n\n{body}"
    if distilled:
        body = f"{_closed(body)}\n\n## Original text\n\n{fenced(clipping.text, 'text')}"
    properties = {"stash": _FORMAT, "created": date.today(), "origin": one_line(clipping.origin)}
    if note := one_line(clipping.note):
        properties["note"] = note
    head = yaml.safe_dump(properties, sort_keys=False, allow_unicode=True, width=1 << 30)
    end = "" if body.endswith(("\n", "\r")) else "\n"
    return title, f"---\n{head}---\n{body}{end}"


def _closed(body: str) -> str:
    """A fence that the model left open would take our own for its end."""
    left_open = [block.fence for block in find_fences(body) if not block.closed]
    return f"{body}\n{left_open[-1].marker}" if left_open and not left_open[-1].quoted else body


def _plain_title(text: str) -> str:
    """The first line that has words, without whatever could become markup."""
    for line in split_lines(text[:2_000]):
        words = one_line(re.sub(r"[\[\]<>`*$\\]|%%", " ", line)).strip("#-+> ")
        if re.search(r"\w", words) and not fence_opening(line):
            if len(words) > _TITLE_CHARS:
                return words[:_TITLE_CHARS].rsplit(" ", 1)[0] + "…"
            return words
    return ""


def _folder(vault: Vault, kind: str) -> str:
    """The folder in `wiki/` for that kind of page, if there is one; else the pages' own."""
    layout, location = vault.layout, str(vault.layout.folder / kind)
    usable = layout.has_wiki_folder and os.path.isdir(location) and not system.is_link(location)
    return f"{layout.prefix}{kind}/" if usable else layout.prefix


def _create(vault: Vault, folder: str, title: str, text: str) -> RelPath:
    """Under a name that no page has, in any folder, so that no existing link changes meaning."""
    name = slug(title)
    if vault.layout.has_wiki_folder:
        name = slug(name.encode("ascii", "replace").decode())
    if len(name) > _NAME_CHARS:
        name = name[: _NAME_CHARS + 1].rsplit("-", 1)[0]
    name, number = name or f"stash-{date.today()}", 1
    taken = vault.all_names()
    while True:
        file = f"{name}-{number}.md" if number > 1 else f"{name}.md"
        number += 1
        if taken.resolve(file, []) or system.is_unsafe_spelling(file, vault.layout.root):
            continue
        path = RelPath(folder + file)
        try:
            gate.create(vault.layout.root, path, text.encode())
        except FileExistsError:
            continue
        except OSError as error:
            raise Refusal(
                f"Cannot write {vault.layout.root / path}: {error.strerror}. Nothing was saved."
            ) from error
        return path
