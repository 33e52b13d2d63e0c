"""Rust: `mod`, and `use` through `crate`, `self`, `super` or another crate of the workspace."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pi_lsp.index.imports.resolver import (
    Files,
    Resolver,
    ancestors,
    folder_of,
    follow,
    join,
    name_of,
    nearest,
)

_ROOT_FILES = ("lib.rs", "main.rs")
_FOLDERS_OF_ROOTS = ("tests", "examples", "benches")
_NAMES_PAST_A_FILE = 2
"""As in `file::Enum::Variant`."""


class _Module(NamedTuple):
    file: str
    """Empty if unknown."""
    folder: str
    """Where its submodules' files are."""


class Rust(Resolver):
    tag = "rs"
    languages = ("rust",)
    offering = ("Cargo.toml",)

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._module = cache(self._find_module)
        self._crate = cache(self._find_crate)
        self._library = cache(self._find_library)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        name, _ = _library(data.decode("utf-8-sig", "replace"))
        return [name] if name else []

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        if specifier.endswith(".rs"):
            return [name_of(specifier)]
        parts = specifier.split("::")
        parent = follow(_module_path(importer), "/".join([".."] * parts.count("super")))
        last = parts[-1 - _NAMES_PAST_A_FILE :]
        return [f"/{parent}" if part == "super" else part for part in last if part != "self"]

    def handles(self, target: str) -> Iterator[str]:
        if not target.endswith(".rs"):
            return
        module = self._module(target)
        yield from (name_of(target), name_of(_module_path(target)), f"/{module.folder}")
        if self._crate(target) == module and not self._holds_roots(module.folder):
            yield "crate"
        if manifest := self.above(folder_of(target), "Cargo.toml"):
            name, library = self._library(manifest)
            if library.file == target:
                yield name

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        if specifier.endswith(".rs"):
            return self.first([follow(folder_of(importer), specifier)])
        start, parts = self._start(importer, specifier.split("::"))
        if start is None:
            return []
        file, unused = self._descend(start, parts)
        return [file] if file and unused <= _NAMES_PAST_A_FILE else []

    def _descend(self, start: _Module, parts: list[str]) -> tuple[str, int]:
        """The last file on a path, past any inline modules, and how many names come after it."""
        (file, folder), unused = start, len(parts)
        for count, part in enumerate(parts, 1):
            folder = join(folder, part)
            if files := self.first([f"{folder}.rs", f"{folder}/mod.rs"]):
                file, unused = files[0], len(parts) - count
        return file, unused

    def _start(self, importer: str, parts: list[str]) -> tuple[_Module | None, list[str]]:
        """The module that a path starts from, and the names that lead on from there."""
        own, head = self._module(importer), parts[0]
        if head == "crate":
            return self._crate(importer), parts[1:]
        if head == "self":
            return own, parts[1:]
        if ups := parts.count("super"):
            folder = follow(_module_path(importer), "/".join([".."] * ups))
            files = [f"{folder}.rs", *(join(folder, name) for name in ("mod.rs", *_ROOT_FILES))]
            return _Module("".join(self.first(files)), folder), parts[ups:]
        if self._descend(own, parts)[0] != importer:
            return own, parts
        manifests = nearest(importer, self.offered(head))
        return self._library(manifests[0])[1] if manifests else None, parts[1:]

    def _find_module(self, file: str) -> _Module:
        return _Module(file, folder_of(file) if self._is_root(file) else _module_path(file))

    def _find_crate(self, file: str) -> _Module | None:
        if self._is_root(file):
            return self._module(file)
        for folder in ancestors(folder_of(file)):
            if roots := self.first(join(folder, name) for name in _ROOT_FILES):
                return _Module(roots[0], folder)
            if self._holds_roots(folder):
                return _Module("", folder)
            if self.files.has(manifest := join(folder, "Cargo.toml")):
                return self._library(manifest)[1]
        return None

    def _find_library(self, manifest: str) -> tuple[str, _Module]:
        name, relative = _library(self.files.text(manifest))
        root = follow(folder_of(manifest), relative)
        return name, _Module(root if self.files.has(root) else "", folder_of(root))

    def _is_root(self, file: str) -> bool:
        if name_of(file) in _ROOT_FILES or self._holds_roots(folder_of(file)):
            return True
        manifest = self.above(folder_of(file), "Cargo.toml")
        if manifest is None:
            return False
        return file in (join(folder_of(manifest), "build.rs"), self._library(manifest)[1].file)

    def _holds_roots(self, folder: str) -> bool:
        """Whether Cargo makes a crate of each file in the folder."""
        if f"/{folder}".endswith("/src/bin"):
            return True
        manifest = join(folder_of(folder), "Cargo.toml")
        return name_of(folder) in _FOLDERS_OF_ROOTS and self.files.has(manifest)


def _module_path(file: str) -> str:
    is_folder = name_of(file) in ("mod.rs", *_ROOT_FILES)
    return folder_of(file) if is_folder else file.removesuffix(".rs")


def _library(manifest: str) -> tuple[str, str]:
    """The name that other crates use for this one, and its root file."""
    try:
        tables = tomllib.loads(manifest)
        library = tables.get("lib", {})
        name = library.get("name") or tables["package"]["name"]
        return name.replace("-", "_"), str(library.get("path", "src/lib.rs"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return "", "src/lib.rs"  # a workspace's manifest, or a half-typed one
