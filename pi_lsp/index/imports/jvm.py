"""Java, Kotlin, Scala: a class is found by its file's name and `package` line, wherever it lies."""

import re
from collections.abc import Iterable, Sequence

from pi_lsp.index.imports.resolver import Resolver, name_of, nearest

_PACKAGE = re.compile(r"(?:^|[\r\n\ufeff])[ \t]*package[ \t]+([\w.]+)[ \t]*(?:[;\r\n]|//|$)")


class Jvm(Resolver):
    tag = "jvm"
    languages = ("java", "kotlin", "scala")
    offering = (".java", ".kt", ".scala")

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        return _names(path, data.decode(errors="replace"))

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return _readings(specifier)

    def handles(self, target: str) -> Iterable[str]:
        return _names(target, self.files.text(target)) if target.endswith(self.offering) else []

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        for name in _readings(specifier):
            if files := self.offered(name):
                return files if name.endswith("*") else nearest(importer, files)
        return []


def _names(path: str, text: str) -> list[str]:
    package = _PACKAGE.search(text)
    stem = name_of(path).rpartition(".")[0]
    return [f"{package[1]}.{stem}", f"{package[1]}.*"] if package else []


def _readings(specifier: str) -> list[str]:
    """The import, then the classes around it if it names a member or an inner class."""
    parts = specifier.split(".")
    outer = [end for end in range(len(parts) - 1, 1, -1) if parts[end - 1][:1].isupper()]
    return [specifier, *(".".join(parts[:end]) for end in outer)]
