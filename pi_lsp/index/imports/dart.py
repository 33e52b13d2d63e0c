"""Dart: relative paths, and `package:` into the `lib` folder beside a `pubspec.yaml`."""

import re
from collections.abc import Iterable, Sequence

from pi_lsp.index.imports.resolver import Resolver, folder_of, follow, name_of, nearest

_NAME = re.compile(rb"""^name: *["']?(\w+)""", re.MULTILINE)


class Dart(Resolver):
    tag = "dart"
    languages = ("dart",)
    offering = ("pubspec.yaml",)

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        return [name.decode() for name in _NAME.findall(data)[:1]]

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return [name_of(specifier)]

    def handles(self, target: str) -> Iterable[str]:
        return [name_of(target)]

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        if not specifier.startswith("package:"):
            return self.first([follow(folder_of(importer), specifier)])
        package, _, path = specifier.removeprefix("package:").partition("/")
        manifests = nearest(importer, self.offered(package))
        return self.first(follow(folder_of(manifest), f"lib/{path}") for manifest in manifests)
