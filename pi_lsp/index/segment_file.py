"""A segment on disk: a checksum, a JSON header and raw arrays, used as they lie."""

import json
import mmap
import os
import struct
import time
import zlib
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import Stemmer

from pi_lsp.index.segment import Segment

_PRELUDE = struct.Struct("<II")  # the checksum of all that follows, and the header's length
_ALIGNMENT = 8
_CHUNK_BYTES = 1 << 20
_MAPPED_BYTES = 16 << 20
"""A smaller file is read instead, which holds no descriptor."""
_BULK = (".docs", ".counts", ".windows", "outlines.data")
"""These arrays come last. Each query reads other parts of them, so their pages are let go."""


class Damaged(Exception):
    """The file is not a whole segment of this version."""


@cache
def version() -> str:
    """Changes with anything that decides what a segment holds, so nobody has to remember to."""
    checksum = zlib.crc32(Stemmer.version().encode())
    package = Path(__file__).parent.parent
    for part in ("index", "search", "syntax", "markdown"):
        for folder, folders, names in os.walk(package / part):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                with open(f"{folder}/{name}", "rb", buffering=0) as source:
                    checksum = zlib.crc32(source.read(), checksum)
    return f"{checksum:08x}"


def write(location: Path, segment: Segment) -> None:
    """Publish by rename, then seal: set the modification time that the header names."""
    from pi_lsp.workspace import replace_file

    arrays = dict(sorted(segment.to_arrays().items(), key=lambda item: item[0].endswith(_BULK)))
    seal = int(time.time()) - 2
    layout = [(name, array.dtype.str, len(array)) for name, array in arrays.items()]
    header = json.dumps({"version": version(), "seal": seal, "arrays": layout}).encode()
    pieces: list[bytes | memoryview] = [header + b" " * (-len(header) % _ALIGNMENT)]
    for array in arrays.values():
        pieces += [array.data, bytes(-array.nbytes % _ALIGNMENT)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    replace_file(location, b"".join([_PRELUDE.pack(checksum, len(pieces[0])), *pieces]))
    os.utime(location, (seal, seal))


def read(location: Path, *, trust_seal: bool) -> Segment:
    """With `trust_seal`, a file that nothing has written to since skips the checksum."""
    with open(location, "rb") as stream:
        status = os.fstat(stream.fileno())
        try:
            expected, length = _PRELUDE.unpack(stream.read(_PRELUDE.size))
            content: bytes | mmap.mmap
            if status.st_size > _MAPPED_BYTES:
                content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            else:
                content = os.pread(stream.fileno(), status.st_size, 0)
            offset = _PRELUDE.size + length
            header = json.loads(content[_PRELUDE.size : offset])
            sealed = trust_seal and status.st_mtime == header["seal"]
            if header["version"] != version() or not (sealed or _checksum(stream) == expected):
                raise Damaged(location)
            return _segment(content, offset, header["arrays"])
        except (ValueError, LookupError, TypeError, struct.error) as error:
            raise Damaged(location) from error


def _checksum(stream: BinaryIO) -> int:
    checksum = 0
    while chunk := stream.read(_CHUNK_BYTES):
        checksum = zlib.crc32(chunk, checksum)
    return checksum


def _segment(content: bytes | mmap.mmap, offset: int, layout: list[list[Any]]) -> Segment:
    arrays, bulk = {}, offset
    for name, dtype, count in layout:
        arrays[name] = array = np.frombuffer(content, dtype, count, offset)
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
        bulk = bulk if name.endswith(_BULK) else offset
    segment = Segment.from_arrays(arrays)
    if isinstance(content, bytes):
        return segment
    unmap = partial(content.madvise, mmap.MADV_DONTNEED, bulk - bulk % mmap.PAGESIZE)
    return replace(segment, release=unmap)
