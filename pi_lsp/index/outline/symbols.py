"""What a file defines, offers, imports and says about itself."""

import re
from typing import NamedTuple

DESCRIPTION_CHARS = 300
"""Of a file's description, and of a definition's comment."""
NAME_CHARS = 200
SIGNATURE_CHARS = 240
FUNCTION_KINDS = frozenset({"function", "method", "macro"})
TYPE_KINDS = frozenset({"class", "struct", "interface", "trait", "enum", "type"})
QUALIFIER = re.compile(r"::|->|[.:#]")
"""What stands between the parts of a qualified name."""


class Symbol(NamedTuple):
    """A definition. `first_line <= decorated_line <= start_line <= line <= end_line`.

    Those lines may hold other code too, as in `enum Mode { On }`.
    """

    name: str
    """Bare: `find` for `Picker:find`."""
    kind: str
    """function, method, class, struct, enum, interface, trait, type, module, macro, constant,
    variable, property, heading, key (of a settings file), or declaration (a prototype of something
    defined elsewhere)."""
    line: int
    """Of the name."""
    end_line: int
    container: str
    """The bare name of what it belongs to, or empty. For a key, the dotted path above it."""
    first_line: int
    """Of its leading comment, else of its decorators."""
    decorated_line: int
    """Of its first decorator, attribute or annotation."""
    start_line: int
    """Of the definition itself, below any of those."""
    signature: str
    """Its text up to its body, as one line."""
    comment: str = ""
    """Its docstring or leading comment, as one line of prose."""

    @property
    def qualified(self) -> str:
        """`Oven.preheat`. A heading has its own words only."""
        is_bare = not self.container or self.kind == "heading"
        return self.name if is_bare else f"{self.container}.{self.name}"


class Supertype(NamedTuple):
    """That the type `name` extends, implements or embeds `base`, as its declaration says."""

    name: str
    base: str
    """Without type arguments, and with dots: `models.Model`."""
    line: int


class Outline(NamedTuple):
    """A file's definitions, exports, imports and description."""

    symbols: tuple[Symbol, ...] = ()
    """In the order of their names' lines."""
    exports: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    """One for each thing imported, in the language's own spelling: `..models.User`, `./util`."""
    description: str = ""
    supertypes: tuple[Supertype, ...] = ()

    def around(self, line: int) -> list[Symbol]:
        """The definitions that hold a line, comment and decorators included, outermost first."""
        holding = [it for it in self.symbols if it.first_line <= line <= it.end_line]
        return sorted(holding, key=lambda symbol: (symbol.first_line, -symbol.end_line))

    def parents(self, symbol: Symbol) -> list[Symbol]:
        """The definitions whose text holds one of these, outermost first."""
        around = self.around(symbol.line)
        return [it for it in around[: around.index(symbol)] if it.end_line >= symbol.end_line]

    def named(self, name: str) -> list[Symbol]:
        """The definitions that `preheat`, `Oven.preheat` or `Kitchen::Oven::preheat` may mean."""
        if whole := [symbol for symbol in self.symbols if symbol.name == name]:
            return whole
        keys = (symbol for symbol in self.symbols if symbol.kind == "key")
        if dotted := [key for key in keys if f".{key.qualified}".endswith(f".{name}")]:
            return dotted
        *owners, last = QUALIFIER.split(name)
        return [
            symbol
            for symbol in self.symbols
            if owners and symbol.name == last and self._owners(symbol)[-len(owners) :] == owners
        ]

    def _owners(self, symbol: Symbol) -> list[str]:
        parents = self.parents(symbol)
        names = [*(parent.container for parent in parents[:1]), *(it.name for it in parents)]
        if symbol.container and symbol.container not in names[-1:]:
            names.append(symbol.container)
        return names
