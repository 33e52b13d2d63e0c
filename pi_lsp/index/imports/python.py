"""Python: relative imports, and absolute ones from any folder that could be on `sys.path`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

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

_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


class Python(Resolver):
    tag = "py"
    languages = ("python",)
    offering = ("/__init__.py",)

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._roots = cache(self._find_roots)
        self._search_path = cache(self._find_search_path)
        self._distant = cache(self._find_distant)
        self._module = cache(self._find_module)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        return [name_of(folder_of(path))]

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        if specifier.startswith("."):
            base, dotted = _relative(importer, specifier)
            return [f"/{join(base, module)}" for module in _readings(dotted)]
        return filter(None, _readings(specifier))

    def handles(self, target: str) -> Iterator[str]:
        if target.endswith(_ENDINGS):
            module = target.rpartition(".")[0].removesuffix("__init__").rstrip("/")
            parts = module.split("/")
            yield f"/{module}"
            yield from ("/".join(parts[start:]) for start in range(len(parts)))

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        if specifier.startswith("."):
            return self._module(*_relative(importer, specifier), True)
        for root in self._roots(folder_of(importer), specifier.partition(".")[0]):
            if files := self._module(root, specifier, False):
                return files
        return []

    def _find_module(self, root: str, dotted: str, relative: bool) -> list[str]:
        modules = (join(root, module) for module in _readings(dotted) if module or relative)
        return self.first((module + end).lstrip("/") for module in modules for end in _ENDINGS)

    def _find_roots(self, folder: str, top: str) -> list[str]:
        packages = nearest(f"{folder}/", self._distant(top))
        return [*self._search_path(folder), *(folder_of(folder_of(path)) for path in packages)]

    def _find_search_path(self, folder: str) -> list[str]:
        """Each folder above the importer that is no package, and its `src`."""
        roots = [up for up in ancestors(folder) if not up or not self._is_package(up)]
        return [join(root, inner) for root in roots for inner in ("", "src")]

    def _find_distant(self, top: str) -> list[str]:
        """Top-level packages of that name anywhere, as a monorepo installs them."""
        if top in sys.stdlib_module_names:
            return []
        files = self.offered(top)
        return [path for path in files if not self._is_package(folder_of(folder_of(path)))]

    def _is_package(self, folder: str) -> bool:
        return name_of(folder) != "src" and self.files.has(join(folder, "__init__.py"))


def _relative(importer: str, specifier: str) -> tuple[str, str]:
    """The folder that the leading dots name, and the rest."""
    dotted = specifier.lstrip(".")
    return follow(importer, "/".join(".." for _ in range(len(specifier) - len(dotted)))), dotted


def _readings(dotted: str) -> tuple[str, str]:
    """The last name is a module, or else something that the module before it defines."""
    module = dotted.replace(".", "/")
    return module, folder_of(module)
