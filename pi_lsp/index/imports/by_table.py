"""The languages whose row in the table says, as `import_paths`, where an import may lead."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.index.imports.resolver import Resolver, folder_of, follow, name_of, nearest
from pi_lsp.syntax import LANGUAGES, language_of

_ANYWHERE = "**/"
_ROWS = [language for language in LANGUAGES.values() if language.import_paths]
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class ByTable(Resolver):
    tag = "table"
    languages = tuple(language.name for language in _ROWS)
    offering = tuple(
        spelling
        for language in _ROWS
        if _ANYWHERE in language.import_paths
        for mark in language.files.split()
        for spelling in (mark, mark.upper())
    )

    @staticmethod
    def offers(path: str, data: bytes) -> Iterable[str]:
        return [name_of(path)]

    @staticmethod
    def wants(importer: str, specifier: str) -> Iterable[str]:
        return map(name_of, _paths(importer, specifier))

    def handles(self, target: str) -> Iterable[str]:
        return [name_of(target)]

    def resolve(self, importer: str, specifier: str) -> Sequence[str]:
        for path in _paths(importer, specifier):
            if path.startswith(_ANYWHERE):
                ending = "/" + path.removeprefix(_ANYWHERE)
                named = self.offered(name_of(path))
                files = nearest(importer, [it for it in named if f"/{it}".endswith(ending)])
            else:
                files = self.first([follow(folder_of(importer), path)])
            if files:
                return files
        return []


def _paths(importer: str, specifier: str) -> Iterator[str]:
    language, module = language_of(importer), specifier.replace(".", "/")
    for template in language.import_paths.split() if language else ():
        yield template.format(path=specifier, module=module, snake=_HUMP.sub("_", module).lower())
