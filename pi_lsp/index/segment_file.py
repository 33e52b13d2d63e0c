"""A segment on disk: a checksum, a JSON header and raw arrays, which readers map into memory."""

import json
import mmap
import os
import struct
import time
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import Stemmer

from pi_lsp.index.segment import Segment

_PRELUDE = struct.Struct("<II")  # the checksum of all that follows, and the header's length
_ALIGNMENT = 8
_CHUNK_BYTES = 1 << 20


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
    from pi_lsp.workspace.writes import replace_file

    arrays = segment.to_arrays()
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
    with open(location, "rb", buffering=0) as stream:
        try:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            expected, length = _PRELUDE.unpack(stream.read(_PRELUDE.size))
            offset = _PRELUDE.size + length
            header = json.loads(mapped[_PRELUDE.size : offset])
            if header["version"] != version():
                raise Damaged(location)
            if not (trust_seal and os.fstat(stream.fileno()).st_mtime == header["seal"]):
                checksum = 0
                while chunk := stream.read(_CHUNK_BYTES):
                    checksum = zlib.crc32(chunk, checksum)
                if checksum != expected:
                    raise Damaged(location)
            arrays = {}
            for name, dtype, count in header["arrays"]:
                arrays[name] = array = np.frombuffer(mapped, dtype, count, offset)
                offset += array.nbytes + -array.nbytes % _ALIGNMENT
            return Segment.from_arrays(arrays)
        except (ValueError, LookupError, TypeError, struct.error) as error:
            raise Damaged(location) from error
