"""Which file a link means, by Obsidian's rules: any letter case, any tail of the path."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pi_lsp.text import RelPath


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def is_page(path: str) -> bool:
    return path.lower().endswith(".md")


def stem(path: str) -> str:
    """A page's name."""
    return posixpath.basename(path)[: -len(".md")]


def slug(title: str) -> str:
    """`lowercase-with-dashes`. Latin letters lose their accents; other scripts are kept."""
    letters = []
    for letter in fold(title).replace("'", ""):
        base = unicodedata.normalize("NFKD", letter)[0]
        if base.isascii():
            letters.append(base.lower() if base.isalnum() else " ")
        else:
            letters.append(letter if unicodedata.category(letter)[0] in "LMN" else " ")
    return "-".join("".join(letters).split())


class NameIndex:
    """The vault's files, attachments included, by every tail of their paths."""

    def __init__(self, paths: Iterable[RelPath]) -> None:
        self._by_tail: dict[str, list[RelPath]] = defaultdict(list)
        for path in sorted(paths, key=lambda path: (len(path), path)):
            parts = ["", *fold(path).split("/")]
            for depth in range(len(parts)):
                self._by_tail["/".join(parts[depth:])].append(path)

    def resolve(self, written: str, folders: Sequence[str]) -> Sequence[RelPath]:
        """What `written` may mean: the file in the first of `folders` that has it, or else every
        file whose path ends with it, shortest first. An explicit `./`, `../` or `/` allows only
        the former.
        """
        for name in (written, f"{written}.md"):
            for folder in folders:
                path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
                if paths := self._by_tail.get(fold(f"/{path}")):
                    return [RelPath(path)] if path in paths else paths
            if paths := self._by_tail.get(fold(name)):
                return paths
        return ()
