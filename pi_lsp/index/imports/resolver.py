"""What every language's resolver must answer, and what it may ask about the workspace."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import ClassVar, Protocol


class Files(Protocol):
    """The workspace at one moment."""

    def has(self, path: str) -> bool: ...

    def text(self, path: str) -> str:
        """Empty if the file is missing or unreadable."""

    def keyed(self, prefix: str) -> Iterable[tuple[str, Sequence[str]]]:
        """Each stored key that starts with `prefix`, with its files."""


class Resolver(ABC):
    """An instance serves one moment, so it may cache what it learns.

    A *handle* is a cheap guess at what an import names. Whenever `resolve` gives a target, one of
    the import's `wants` must be among the target's `handles`; `resolve` weeds out the rest.
    """

    tag: ClassVar[str]
    """Begins this family's keys."""
    languages: ClassVar[tuple[str, ...]]
    offering: ClassVar[tuple[str, ...]]
    """The endings of the paths that `offers` is asked about."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.offered: Callable[[str], list[str]] = cache(self._offered)

    @staticmethod
    @abstractmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        """The names under which `offered` is to find this file."""

    @staticmethod
    @abstractmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        """The handles of whatever this import could resolve to."""

    @abstractmethod
    def handles(self, target: str) -> Iterable[str]:
        """The handles by which this file could be imported."""

    @abstractmethod
    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        """The files that an import names; none if they are outside the workspace."""

    def first(self, candidates: Iterable[str]) -> list[str]:
        """The first that exists, alone in a list, or an empty list."""
        path = next(filter(self.files.has, candidates), None)
        return [path] if path else []

    def above(self, folder: str, *names: str) -> str | None:
        """The nearest file with one of these names, in the folder or above it."""
        path = self.first(join(up, name) for up in ancestors(folder) for name in names)
        return path[0] if path else None

    def _offered(self, name: str) -> list[str]:
        keys = self.files.keyed(offer_key(type(self), name))
        return sorted({path for _, paths in keys for path in paths})


def offer_key(family: type[Resolver], name: str) -> str:
    return f"{family.tag}={name}\t"


def want_key(family: type[Resolver], handle: str, specifier: str = "") -> str:
    return f"{family.tag}<{handle}\t{specifier}"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def follow(folder: str, relative: str) -> str:
    """As `join`, through `.` and `..`. A path that leaves the root matches no file."""
    path = posixpath.normpath(join(folder, relative))
    return "" if path == "." else path


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each above it, down to the root's empty name."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def nearest(importer: str, paths: Sequence[str]) -> list[str]:
    """The path that shares most folders with the importer, then the shallowest, in a list."""
    if len(paths) < 2:
        return list(paths)
    for folder in ancestors(folder_of(importer)):
        inside = f"{folder}/" if folder else ""
        if near := [path for path in paths if path.startswith(inside)]:
            break
    return [min(near, key=lambda path: (path.count("/"), path))]
