"""Reading one file from disk."""

import os
import stat
from pathlib import Path

from pi_lsp.errors import Refusal


def read_bytes(location: str | Path, name: str, limit: int) -> bytes:
    """The content of a regular file, which errors call `name`. A FIFO or a link is refused."""
    try:
        descriptor = os.open(location, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise Refusal(f"{name} is not a regular file. Name a text file.")
            if status.st_size > limit:
                raise Refusal(f"{name} has {status.st_size:,} bytes; the limit is {limit:,}.")
            with open(descriptor, "rb", closefd=False) as stream:
                return stream.read()
        finally:
            os.close(descriptor)
    except OSError as error:
        raise Refusal(f"Cannot read {name}: {error.strerror}.") from error


def is_binary(data: bytes) -> bool:
    """Git's test: a NUL among the first 8,000 bytes."""
    return b"\0" in data[:8000]
