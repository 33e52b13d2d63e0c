"""What a name means in a file, by its definitions and imports, and which types derive from which.

Nothing here parses: it reads the outlines, the import graph and the text of import statements.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pi_lsp.explore.query.terms import whole_of
from pi_lsp.explore.ranking.sources import text_of
from pi_lsp.index import TYPE_KINDS, Outline, StoredOutline, Symbol, View
from pi_lsp.syntax import Import, Language, import_statements, language_of, read_imports
from pi_lsp.text import RelPath, Span
from pi_lsp.workspace import Snapshot

_HOPS = 5
"""Through how many files a re-export is followed."""
_MOST_ANCESTORS = 40
_MOST_DEFINERS = 300
_DOOR = re.compile(r"(?:^|/)(?:__init__|index|mod|lib)\.\w+$")
_EXPORTS = re.compile(r"export (?:type )?\{([^{}]*+)\}(?! *from)")
_RENAMED = re.compile(r"(?<![\w$])([\w$]++) as ([\w$]++)")
_DEFAULT_EXPORT = re.compile(
    r"(?:export default|module\.exports =) (?:(?:async|abstract|function\*?|class) )*([\w$]+)"
)


class FileSymbol(NamedTuple):
    """A symbol, with its file."""

    path: RelPath
    symbol: Symbol


class Meaning(NamedTuple):
    """What a name stands for. Empty if nothing tells."""

    definitions: tuple[FileSymbol, ...] = ()
    modules: tuple[RelPath, ...] = ()
    is_foreign: bool = False
    """Whether it is imported from outside the workspace."""

    @property
    def is_known(self) -> bool:
        return bool(self.definitions or self.modules)


class Codebase:
    """A view's files for the length of one question. It remembers all that it works out."""

    def __init__(self, view: View, snapshot: Snapshot) -> None:
        self.view = view
        self.snapshot = snapshot
        self.text = cache(lambda path: text_of(snapshot, path))
        self.lines = cache(lambda path: self.text(path).split("\n"))
        self.around = cache(lambda path, line: self.outline(path).around(line))
        self.renamed_exports = cache(self._renamed_exports)
        self.language = cache(self._language)
        self.defined_in = cache(self._defined_in)
        self.outline = cache(self._outline)
        self.statements = cache(self._statements)
        self.definers = cache(self._definers)
        self.definitions = cache(self._definitions)
        self.meaning = cache(self._meaning)
        self.lineage = cache(self._lineage)
        self.imported_files = cache(view.graph.imports)
        self.imports_of = cache(self._imports_of)
        self._lookup = cache(self._look_up)
        self._undecided: set[FileSymbol] = set()
        """Those whose container is being looked up, which may lead back to them: `M.M = 1`."""

    def holders(self, name: str) -> dict[RelPath, int]:
        """How often each file seems to have a name, in any form of the word."""
        if not (term := whole_of(name)):  # a single letter or an operator, which is not indexed
            return dict.fromkeys(self._within_reach(name), 1)
        postings = self.view.postings("body", term)
        paths = map(self.view.paths.__getitem__, postings.docs.tolist())
        return dict(zip(paths, postings.counts.tolist(), strict=True))

    def _definers(self, name: str) -> list[RelPath]:
        """The files that define a name, in some spelling."""
        docs = sorted(self.view.defining(name).tolist())[:_MOST_DEFINERS]
        return [self.view.paths[doc] for doc in docs]

    def importers(self, path: RelPath) -> list[RelPath]:
        return self.view.graph.importers(path)

    def _imports_of(self, path: RelPath, word: str) -> list[Import]:
        """What the file's import statements that have `word` bring in."""
        language, text = self.language(path), self.text(path)
        return [
            imported
            for start, end in self.statements(path)
            if language and word in (statement := text[start:end])
            for imported in read_imports(language, statement)
        ]

    def default_export(self, path: RelPath) -> str:
        match = _DEFAULT_EXPORT.search(self.text(path))
        return match[1] if match else ""

    def _renamed_exports(self, path: RelPath) -> dict[str, str]:
        """What each `b` of JavaScript's `export { a as b }` stands for."""
        language = self.language(path)
        lists = (
            _EXPORTS.findall(self.text(path)) if language and language.ecosystem == "npm" else []
        )
        return {alias: name for name, alias in _RENAMED.findall(",".join(lists)) if alias != name}

    def is_member(self, definition: FileSymbol) -> bool:
        """Whether it is reached through a type or an object, as a method is."""
        path, symbol = definition
        if symbol.kind == "method":
            return True
        if not symbol.container or definition in self._undecided:
            return False
        parents = self._parents(path, symbol)
        if parents and parents[-1].name == symbol.container:
            return parents[-1].kind in TYPE_KINDS
        self._undecided.add(definition)
        types = self.types(path, symbol.container)
        self._undecided.remove(definition)
        return bool(types)

    def owners(self, member: FileSymbol) -> list[FileSymbol]:
        """The type that a member belongs to, which in Go, Rust or C++ may be in another file."""
        path, symbol = member
        parents = self._parents(path, symbol)
        if parents and parents[-1].name == symbol.container:
            return [FileSymbol(path, parents[-1])]
        return self.types(path, symbol.container) if symbol.container else []

    def types(self, path: RelPath, written: str) -> list[FileSymbol]:
        """The types that a name, perhaps dotted, may stand for in a file."""
        meaning = self.meaning(path, written)
        definitions = meaning.definitions
        if not (meaning.is_known or meaning.is_foreign):
            everywhere = self.definitions(written.rpartition(".")[2])
            types = [it for it in everywhere if it.symbol.kind in TYPE_KINDS]
            return types if len(types) == 1 and self.shares_language(path, types[0].path) else []
        return [it for it in definitions if it.symbol.kind in TYPE_KINDS]

    def members(self, owner: FileSymbol, name: str) -> list[FileSymbol]:
        """A type's own definitions of a name."""
        language = self.language(owner.path)
        is_closed = language and language.ecosystem in ("python", "npm")
        return [
            member
            for member in (
                self.defined_in(owner.path, name) if is_closed else self.definitions(name)
            )
            if member.symbol.container == owner.symbol.name and owner in self.owners(member)
        ]

    def shares_language(self, path: RelPath, other: RelPath) -> bool:
        return _family(self.language(path)) == _family(self.language(other))

    def shares_package(self, path: RelPath, other: RelPath) -> bool:
        language = self.language(path)
        is_near = os.path.dirname(path) == os.path.dirname(other)
        return bool(language and language.folder_is_package and is_near)

    def _within_reach(self, name: str) -> set[RelPath]:
        """The files that define a name, and those that import them or a package's door to them."""
        sources = list({definition.path for definition in self.definitions(name)})
        reached = set(sources)
        for source in sources:  # which grows meanwhile
            importers = set(self.importers(source)) - reached
            reached |= importers
            doors = (it for it in importers if _DOOR.search(it))
            sources += [it for it in doors if self.meaning(it, name).is_known]
        return reached

    def _language(self, path: RelPath) -> Language | None:
        return language_of(path) or language_of(path, self.text(path))

    def _outline(self, path: RelPath) -> StoredOutline:
        doc = self.view.doc(path)
        return StoredOutline(b"") if doc is None else self.view.stored_outline(doc)

    def _parents(self, path: RelPath, symbol: Symbol) -> list[Symbol]:
        return Outline(tuple(self.around(path, symbol.line))).parents(symbol)

    def _statements(self, path: RelPath) -> list[Span]:
        language = self.language(path)
        return import_statements(language, self.text(path)) if language else []

    def _definitions(self, name: str) -> list[FileSymbol]:
        """Every definition in code of exactly that name."""
        return [it for path in self.definers(name) for it in self.defined_in(path, name)]

    def _defined_in(self, path: RelPath, name: str) -> list[FileSymbol]:
        return [
            FileSymbol(path, symbol)
            for symbol in self.outline(path).called(name)
            if symbol.kind not in ("heading", "key")
        ]

    def _meaning(self, path: RelPath, written: str) -> Meaning:
        """Of `name` or `module.name`, outside any function of the file."""
        holder, _, name = written.rpartition(".")
        if not holder:
            return self._lookup(path, name, _HOPS)
        language = self.language(path)
        if language and language.name == "rust":  # whose paths need no import
            direct = self._imported(path, Import(holder.replace(".", "::"), name), _HOPS)
            if direct.is_known:
                return direct
        is_python = language and language.name == "python"
        if is_python and Import(holder) in self.imports_of(path, holder):  # `import a.b`
            outer = self._imported(path, Import(holder), _HOPS)
        else:
            outer = self.meaning(path, holder)
        meanings = [self._lookup(module, name, _HOPS) for module in outer.modules]
        nested = (member for owner in outer.definitions for member in self._inside(owner, name))
        return _union([*meanings, Meaning(tuple(nested), is_foreign=outer.is_foreign)])

    def _inside(self, owner: FileSymbol, name: str) -> list[FileSymbol]:
        defined = self.defined_in(owner.path, name)
        return [it for it in defined if it.symbol.container == owner.symbol.name]

    def _look_up(self, path: RelPath, name: str, hops: int) -> Meaning:
        """The file's own definition, else an import's, else one that it sees with no import."""
        own = [it for it in self.defined_in(path, name) if not self.is_member(it)]
        outermost = [it for it in own if not it.symbol.container]
        if any(it.symbol.kind != "declaration" for it in outermost) or not hops:
            return Meaning(tuple(outermost))
        imports = [it for it in self.imports_of(path, name) if self._bound(path, it) == name]
        meanings = [self._imported(path, it, hops) for it in imports]
        if meanings or own:
            return _union([*meanings, Meaning(tuple(outermost if meanings else own))])
        if original := self.renamed_exports(path).get(name):
            return self._lookup(path, original, hops - 1)
        everything = (it for it in self.imports_of(path, "*") if it.name == "*")
        meanings = [self._imported(path, it._replace(name=name), hops) for it in everything]
        if known := [meaning for meaning in meanings if meaning.is_known]:
            return _union(known)
        return Meaning(tuple(self._in_sight(path, name)))

    def _in_sight(self, path: RelPath, name: str) -> Iterator[FileSymbol]:
        """The definitions in the file's package, or in the files that it includes whole."""
        language = self.language(path)
        includes_whole = not (language and language.ecosystem)
        if includes_whole or (language and language.folder_is_package):
            for definition in self.definitions(name):
                is_seen = self.shares_package(path, definition.path) or (
                    includes_whole and definition.path in self.imported_files(path)
                )
                if is_seen and not self.is_member(definition):
                    yield definition

    def _bound(self, path: RelPath, imported: Import) -> str:
        """The name by which the file knows what it imports."""
        language = self.language(path)
        parts = re.split(r"[./]|::", imported.module)
        is_python = language is not None and language.name == "python"
        return imported.alias or imported.name or parts[0 if is_python else -1]

    def _imported(self, path: RelPath, imported: Import, hops: int) -> Meaning:
        module, name, _ = imported
        language = self.language(path)
        separator = {"python": ".", "rust": "::"}.get(language.name if language else "")
        specifier = module
        if name and separator:  # the name may be a module's
            specifier = module + name if module.endswith(".") else module + separator + name
        files = self.view.graph.resolve(path, specifier)
        if not files:
            return Meaning(is_foreign=True)
        if name == "default" or not name:
            exports = ((it, self.default_export(it)) for it in files if not separator)
            meanings = [self._lookup(it, export, hops - 1) for it, export in exports if export]
            return _union([*meanings, Meaning(modules=tuple(files))])
        modules = tuple(file for file in files if separator and _module_name(file) == name)
        return _union([*(self._lookup(it, name, hops - 1) for it in files), Meaning((), modules)])

    def _lineage(self, derived: FileSymbol) -> list[FileSymbol]:
        """A type, then those that it derives from, the nearest first."""
        lineage = [derived]
        for path, symbol in lineage:  # which grows meanwhile
            for name, base, line in self.outline(path).supertypes:
                is_own = name == symbol.name and (
                    line == symbol.line or not self._is_type_line(path, name, line)
                )
                if is_own and len(lineage) < _MOST_ANCESTORS:
                    lineage += [it for it in self.types(path, base) if it not in lineage]
        return lineage

    def _is_type_line(self, path: RelPath, name: str, line: int) -> bool:
        """Whether a supertype's line defines the type, which an `impl` or extension does not."""
        return any(it.symbol.line == line for it in self.defined_in(path, name))


def _union(meanings: Iterable[Meaning]) -> Meaning:
    definitions, modules, foreign = zip(*meanings, Meaning(), strict=True)
    return Meaning(sum(definitions, ()), sum(modules, ()), any(foreign))


def _module_name(path: str) -> str:
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name in ("__init__", "mod") else name


def _family(language: Language | None) -> str | None:
    """One name for the languages that call each other without a binding."""
    if language is None:
        return None
    together = {"cpp": "c", "objc": "c", "ocaml_interface": "ocaml"}
    together |= dict.fromkeys(("kotlin", "scala", "groovy"), "java")
    return language.ecosystem or together.get(language.name, language.name)
