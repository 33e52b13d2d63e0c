"""One spelling for each file, whatever a user, an editor or a model has called it."""

import os
import re
import stat
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote_to_bytes, urlsplit

_ALIAS = re.compile(r"[:<>\"|?*\0-\x1f]|[. ]\Z")
_DEVICE_PREFIX = re.compile(r"\A[\\/]{2}[?.][\\/](?:(?P<share>UNC[\\/])|(?=[A-Z]:))", re.IGNORECASE)
_DRIVE = re.compile(r"/[A-Za-z]:")


def real_path(path: str | Path, below: Path | None = None) -> Path:
    """Absolute, with links resolved and each part that exists spelled as its folder lists it.

    `below` is a real path already, which saves looking at its parts again.
    """
    if sys.platform == "win32":
        path = without_device_prefix(str(path))
    resolved = Path(os.path.realpath(path))
    known = below if below and resolved.is_relative_to(below) else Path(resolved.anchor)
    spelled = str(known)
    for name in resolved.parts[len(known.parts) :]:
        spelled = os.path.join(spelled, _listed_name(spelled, name))
    return Path(spelled)


def without_device_prefix(path: str) -> str:
    """Resolving keeps a prefix such as `\\\\?\\`, so a folder would have two names."""
    return _DEVICE_PREFIX.sub(lambda match: "\\\\" if match["share"] else "", path)


def as_listed(top: str, paths: Sequence[str]) -> list[str]:
    """These relative paths as the disk spells them. Git keeps the spelling that it first saw."""
    folds = folds_case(top, [".git", *(path.partition("/")[0] for path in paths[:3])])

    @cache
    def names_in(folder: str) -> frozenset[str]:
        with suppress(OSError):
            return frozenset(os.listdir(os.path.join(top, folder)))
        return frozenset()

    @cache
    def spelled(path: str) -> str:
        parent, slash, name = path.rpartition("/")
        parent = spelled(parent) if parent else ""
        if name and name not in names_in(parent):
            name = _listed_name(os.path.join(top, parent), name)
        return parent + slash + name

    return [spelled(path) if folds or not path.isascii() else path for path in paths]


def folds_case(folder: str, names: Sequence[str]) -> bool:
    """Whether the disk ignores letter case, as far as these names in `folder` show."""
    return any(_answers_to_other_spellings(folder, name) for name in names)


def _listed_name(folder: str, name: str) -> str:
    """The entry of `folder` that `name` opens: itself, unless the disk folds names."""
    if not _answers_to_other_spellings(folder, name):
        return name
    with suppress(OSError):
        names = os.listdir(folder)
        if name not in names and os.path.lexists(os.path.join(folder, name)):
            return next((other for other in names if folded(other) == folded(name)), name)
    return name


def _answers_to_other_spellings(folder: str, name: str) -> bool:
    """Whether `name` also exists in another letter case or Unicode form. If not, it is exact."""
    others = {name.swapcase()}
    if not name.isascii():
        others |= {unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)}
        others.add(folded(name))
    return any(os.access(os.path.join(folder, other), os.F_OK) for other in others - {name})


def folded(name: str) -> str:
    """Without what a disk may ignore: letter case, Unicode form, and on HFS+ invisible marks."""
    if name.isascii():
        return name.lower()
    decomposed = unicodedata.normalize("NFD", name.casefold())
    return "".join(c for c in decomposed if unicodedata.category(c) != "Cf")


def is_unsafe_spelling(raw: str, root: Path) -> bool:
    """Whether this system would take `raw` for something else than the file that it names."""
    return sys.platform == "win32" and misleads_windows(raw, str(root))


def misleads_windows(raw: str, root: str) -> bool:
    """True of a stream, a device, a final dot or space, and another machine's share.

    Merely resolving such a share's path would log in to it.
    """
    path = PureWindowsPath(raw)
    if path.drive.startswith("\\") and not path.is_relative_to(root):
        return True
    names = [name for name in path.parts[1 if path.anchor else 0 :] if name != ".."]
    return any(_ALIAS.search(name) or PureWindowsPath(name).is_reserved() for name in names)


def is_link(location: str) -> bool:
    """A symbolic link, or a junction, which Windows otherwise reports as a plain folder."""
    if sys.platform == "win32":
        with suppress(OSError):
            if os.lstat(location).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return os.path.islink(location)


def is_plain_folder(entry: "os.DirEntry[str]") -> bool:
    is_folder = entry.is_dir(follow_symlinks=False)
    return is_folder and not (sys.platform == "win32" and is_link(entry.path))


def path_of_uri(uri: str) -> Path | None:
    """The path of a `file:` URI, links and all. Neovim's unnamed buffer is a bare `file://`."""
    parts = urlsplit(uri)
    try:
        path = os.fsdecode(unquote_to_bytes(parts.path))
    except UnicodeError:
        return None
    if parts.scheme != "file" or not path or "\0" in path:
        return None
    if sys.platform == "win32":
        if _DRIVE.match(path):
            path = path[1:]
        elif parts.netloc not in ("", "localhost"):
            path = f"//{parts.netloc}{path}"
    return Path(os.path.abspath(path))
