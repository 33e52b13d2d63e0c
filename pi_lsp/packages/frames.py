"""Telling from a path alone that it lies in an installed package, on whichever machine."""

import re
from typing import NamedTuple

_PATTERNS = [
    re.compile(rf"(?:^|.*/){pattern}")
    for pattern in (
        r"(?:site|dist)-packages/(?:[^/]+\.egg/)?(?=(?P<name>[^/.]+))(?P<path>.+)",
        r"node_modules/(?P<name>(?:@[^/]+/)?[^/.@][^/]*)/(?P<path>.+)",
        r"registry/src/[^/]+/(?P<name>[\w-]+?)-\d+\.\d+\.\d+[^/]*/(?P<path>.+)",
        r"git/checkouts/(?P<name>[\w-]+)-[0-9a-f]{16}/[0-9a-f]+/(?P<path>.+)",
        r"pkg/mod/(?P<name>[^@]+)@[^/]+/(?P<path>.+)",
        r"vendor/(?P<name>[\w-]+\.[\w.-]+/.+)/(?P<path>[^/]+\.go)",
        r"gems/(?P<name>[\w.-]+?)-\d[^/]*/(?P<path>.+)",
    )
]
_TRIMMED_GO = re.compile(r"(?P<name>[\w-]+\.[^@]+)@v\d[^/]*/(?P<path>.+\.go)")
"""What `go build -trimpath` leaves: the module comes first, with no cache before it."""


class PackagePath(NamedTuple):
    name: str
    """What `library` takes: in Python and in Go's `vendor`, the name that is imported."""
    path: str


def package_of_path(path: str) -> PackagePath | None:
    """For a path from a stack trace. Nothing is read."""
    path = path.replace("\\", "/")
    for pattern in (*_PATTERNS, _TRIMMED_GO):
        if match := pattern.fullmatch(path):
            # Go's module cache writes a capital letter as `!` and the small one.
            name = re.sub(r"!([a-z])", lambda letter: letter[1].upper(), match["name"])
            return PackagePath(name, match["path"])
    return None
