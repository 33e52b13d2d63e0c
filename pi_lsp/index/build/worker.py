"""From files to a segment. It parses, so it runs only inside a `Worker`."""

import codecs
import gc
import os
import sys
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.index import imports, outline
from pi_lsp.index.build.cutting import invert_passages
from pi_lsp.index.outline.symbols import Outline
from pi_lsp.index.storage.coverage import Job
from pi_lsp.index.storage.outlines import pack_outline
from pi_lsp.index.storage.segment import Segment, State
from pi_lsp.search import Dictionary, Strings, count_lines, forget_words, invert
from pi_lsp.syntax import ParseTimeout, language_of
from pi_lsp.text import RelPath
from pi_lsp.workspace import Stamp, is_binary, read_bytes, stamp_of

_CLOCK_TICK_SECONDS = 0.011
_TYPED_WORDS = 6_000
_OBJECTS_PER_COLLECTION = 200_000
"""A batch makes many small objects and no cycles, so looking for them is wasted."""


class _LoadedFile(NamedTuple):
    path: RelPath
    stamp: Stamp
    state: State
    text: bytes = b""
    outline: Outline = Outline()
    graph_keys: Collection[str] = ()


def extract(root: str, jobs: Sequence[Job], state: State) -> Segment:
    """Files are parsed only if `state` is `WHOLE`. One that is gone from the disk is left out."""
    if len(jobs) == 1:  # typing, whose half-written words would pile up all day
        forget_words(beyond=_TYPED_WORDS)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    loaded = (_load(root, job) for job in jobs)
    documents = [_analyse(document, state) for document in loaded if document]
    places = [document.path.rpartition("/") for document in documents]
    texts = {
        "name": [os.path.splitext(name)[0] for _, _, name in places],
        "folders": [folders for folders, _, _ in places],
        "description": [document.outline.description for document in documents],
    }
    fields = {
        field: invert([text.encode(errors="replace") for text in column])
        for field, column in texts.items()
    }
    return Segment(
        [document.path for document in documents],
        np.array([document.stamp for document in documents], np.int64).reshape(-1, 2),
        np.array([document.state for document in documents], np.uint8),
        np.array([count_lines(document.text) for document in documents], np.uint32),
        Strings.of(pack_outline(document.outline) for document in documents),
        Dictionary.of([document.graph_keys for document in documents]),
        fields,
        invert_passages([(document.text, document.outline.symbols) for document in documents]),
    )


def _load(root: str, job: Job) -> _LoadedFile | None:
    path, stamp, data = job
    if data is None:
        try:
            stamp = _settled_stamp(f"{root}/{path}")
            data = read_bytes(f"{root}/{path}", path, limits.INDEXED_FILE_BYTES)
        except (OSError, Refusal) as error:
            # Only a chmod, which changes the stamp, cures this one. Any other may pass by itself.
            lasting = isinstance(error.__cause__, PermissionError)
            return _LoadedFile(path, stamp, State.UNREADABLE) if lasting else None
    if is_binary(data):
        return _LoadedFile(path, stamp, State.BINARY)
    text = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _LoadedFile(path, stamp, State.UNPARSED, text)


def _settled_stamp(location: str) -> Stamp:
    """The file's stamp, once a further write could no longer get the same change time."""
    status = os.lstat(location)
    if 0 <= (age := time.time() - status.st_ctime) < _CLOCK_TICK_SECONDS:
        time.sleep(_CLOCK_TICK_SECONDS - age)
    return stamp_of(status)


def _analyse(document: _LoadedFile, state: State) -> _LoadedFile:
    if document.state != State.UNPARSED:
        return document
    path, text = document.path, document.text
    if not language_of(path, text[:200].decode(errors="replace")):
        state = State.WHOLE
    elif state == State.WHOLE:
        try:
            document = document._replace(outline=outline.outline_of(path, text))
        except ParseTimeout:
            state = State.PARSER_TIMED_OUT
        except Exception as error:  # a fault here costs this file's outline, not the build
            print(f"pi-lsp: no outline for {path}: {error!r}", file=sys.stderr)
            state = State.PARSER_FAILED
    keys = imports.graph_keys(path, text, document.outline)
    return document._replace(state=state, graph_keys=keys)
