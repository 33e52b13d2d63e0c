"""C, Ruby and Lua, which look along a search path that only the build knows.

The path is guessed: any folder above the importer, or any with a customary name. Of several
matches the nearest wins.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import ClassVar

from pi_lsp.index.imports.resolver import Files, Resolver, folder_of, follow, name_of, nearest


class _SearchPath(Resolver):
    customary: ClassVar[tuple[str, ...]]
    """The names of the folders that are usually on the path."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._ending_in = cache(self._find_ending_in)
        self.search = cache(self._search)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        return [name_of(path)]

    def _search(self, folder: str, name: str, anywhere: bool = False) -> list[str]:
        matches = self._ending_in(name)
        inside = f"{folder}/"
        likely = [
            path for path, root, usual in matches if usual or not root or inside.startswith(root)
        ]
        return nearest(inside, likely or [path for path, *_ in matches if anywhere])

    def _find_ending_in(self, name: str) -> list[tuple[str, str, bool]]:
        """Each such file, the folder that would have to be on the path, and if it usually is."""
        paths = (path for path in self.offered(name_of(name)) if f"/{path}".endswith(f"/{name}"))
        roots = ((path, path.removesuffix(name)) for path in paths)
        return [(path, root, name_of(root[:-1]) in self.customary) for path, root in roots]


class C(_SearchPath):
    tag = "c"
    languages = ("c", "cpp")
    offering = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".inc", ".ipp", ".tpp", ".def", ".cuh")
    customary = ("include", "inc", "src")

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return [name_of(specifier.strip("<>"))]

    def handles(self, target: str) -> Iterable[str]:
        return [name_of(target)]

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        folder, name = folder_of(importer), specifier.strip("<>")
        if name == specifier:
            return self.first([follow(folder, name)]) or self.search(folder, name, True)
        # A bare <time.h> is the system's, even beside a file of that name.
        files = self.search(folder, name, "/" in name)
        beside = files == [follow(folder, name)] and name_of(folder) not in self.customary
        return [] if beside and folder and "/" not in name else files


class Ruby(_SearchPath):
    tag = "rb"
    languages = ("ruby",)
    offering = (".rb",)
    customary = ("lib", "test", "spec")

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return [name_of(specifier).removesuffix(".rb")]

    def handles(self, target: str) -> Iterable[str]:
        return [name_of(target).removesuffix(".rb")] if target.endswith(".rb") else []

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        folder, name = folder_of(importer), specifier.removesuffix(".rb") + ".rb"
        if name.startswith("."):
            return self.first([follow(folder, name)])
        # Inside lib/app/, `require "logger"` is not lib/app/logger.rb.
        files = self.search(folder, name)
        roots = (f"/{path.removesuffix(name)}" for path in files)
        return (
            [] if any("/lib/" in root and not root.endswith("/lib/") for root in roots) else files
        )


class Lua(_SearchPath):
    tag = "lua"
    languages = ("lua",)
    offering = (".lua",)
    customary = ("lua", "src", "lib")

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return [name_of(specifier.replace(".", "/"))]

    def handles(self, target: str) -> Iterable[str]:
        if not target.endswith(".lua"):
            return []
        return {name_of(target.removesuffix(ending)) for ending in (".lua", "/init.lua")}

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        folder, module = folder_of(importer), specifier.replace(".", "/").lstrip("/")
        return self.search(folder, f"{module}.lua") or self.search(folder, f"{module}/init.lua")
