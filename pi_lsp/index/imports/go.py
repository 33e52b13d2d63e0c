"""Go: an import names a folder of a module, and so every file there but the tests."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from pi_lsp.index.imports.resolver import Files, Resolver, ancestors, folder_of, join, nearest
from pi_lsp.syntax import read_go_mod


class Go(Resolver):
    tag = "go"
    languages = ("go",)
    offering = (".go", "go.mod")

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._module_name = cache(lambda path: read_go_mod(files.text(path)).module)
        self._modules = cache(self._find_modules)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        if path.endswith("go.mod"):
            return filter(None, [read_go_mod(data.decode(errors="replace")).module])
        return [] if path.endswith("_test.go") else [f"/{folder_of(path)}"]

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return [specifier]

    def handles(self, target: str) -> Iterator[str]:
        if not target.endswith(".go"):
            return
        package = folder_of(target)
        yield f"/{package}".rpartition("/vendor/")[2]
        for folder in ancestors(package):
            if module := self._module_name(join(folder, "go.mod")):
                yield join(module, package[len(folder) :].lstrip("/"))

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        manifests, inner = self._modules(specifier)
        if manifests:
            return self.offered("/" + join(folder_of(nearest(importer, manifests)[0]), inner))
        own = self.above(folder_of(importer), "vendor/modules.txt")
        return self.offered(f"/{folder_of(own)}/{specifier}") if own else []

    def _find_modules(self, specifier: str) -> tuple[list[str], str]:
        """The `go.mod` files with the longest name that begins the import, and the rest of it."""
        for module in ancestors(specifier):
            if module and not module.startswith("/") and (manifests := self.offered(module)):
                return manifests, specifier[len(module) + 1 :]
        return [], ""
