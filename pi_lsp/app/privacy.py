"""Refuses a command's text that comes from a secret or ignored file, whichever client sent it.

A client sends only the text, such as a selection, so it is compared with those files.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from pi_lsp import limits
from pi_lsp.app import plan_mode
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath, one_line
from pi_lsp.workspace import Buffers, Entry, Snapshot, is_secret, read_bytes, walk

_SHORTEST_PART = 8
_SHORTEST_WHOLE = 20
"""Shorter texts, such as `DEBUG=1`, are the same by chance."""
_PUBLIC_FILES_READ = 10_000
_PACKAGE_FOLDERS = {"node_modules", "site-packages", "vendor"}


def check(
    buffers: Buffers, snapshot: Snapshot, texts: Sequence[str], *, of_a_package: bool = False
) -> None:
    """A question `of_a_package` may quote an installed one, though that is ignored."""
    ignored = [
        (path, content)
        for path, content in _open_ignored(buffers, snapshot)
        if not (of_a_package and _PACKAGE_FOLDERS.intersection(path.split("/")))
    ]
    private = [*_open_secrets(buffers), *ignored, *_saved_secrets(snapshot)]
    for text in map(one_line, texts if private else ()):
        for name, content in private:
            content = one_line(content)
            is_part = not _may_be_chance(text) and text in content
            is_whole = len(content) >= _SHORTEST_WHOLE and content in text
            if (is_part or is_whole) and not _is_public_too(snapshot, text if is_part else content):
                raise Refusal(
                    f"That text is from {name}, which is secret or ignored, so it is neither sent"
                    " nor stored. Leave it out, or say it in your own words."
                )


def _may_be_chance(text: str) -> bool:
    """Whether a file may hold the text by chance: it is a few letters, or a few plain words."""
    is_phrase = " " in text and text.replace(" ", "").isalpha()
    return len(text) < (_SHORTEST_WHOLE if is_phrase else _SHORTEST_PART)


def _is_public_too(snapshot: Snapshot, text: str) -> bool:
    """Whether a public file has the text too, as it may a setting's name or copied source."""
    word = max(text.split(), key=len)
    for path in islice(chain(snapshot.public_buffers, snapshot.listing.files), _PUBLIC_FILES_READ):
        with suppress(Refusal):
            if word in (content := snapshot.peek(path).text) and text in one_line(content):
                return True
    return False


def _open_secrets(buffers: Buffers) -> Iterator[tuple[str, str]]:
    for location, file in buffers.everything().items():
        if is_secret(location.as_posix()):
            yield location.name, file.text


def _open_ignored(buffers: Buffers, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    for location, file in buffers.everything().items():
        if location.is_relative_to(snapshot.root):
            path = RelPath(location.relative_to(snapshot.root).as_posix())
            if not plan_mode.is_note(path) and not snapshot.is_public(path):
                yield path, file.text


def _saved_secrets(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """The secret files on disk. Ignored ones are not listed, so each listed folder is read."""
    listed = (*snapshot.listing.files, *snapshot.listing.left_out)
    for folder in {"", *(path.rpartition("/")[0] for path in listed)}:

        def is_secret_file(entry: Entry, folder: str = folder) -> bool:
            return not entry.is_folder and is_secret(f"{folder}/{entry.path}")

        for entry in walk(snapshot.root / folder, is_secret_file):
            name = str(PurePosixPath(folder, entry.path))
            with suppress(Refusal):
                data = read_bytes(Path(entry.location), name, limits.INDEXED_FILE_BYTES)
                yield name, data.decode("utf-8-sig", "replace")
