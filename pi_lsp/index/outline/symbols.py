"""What a file defines, offers, imports and says about itself."""

from typing import NamedTuple

DESCRIPTION_CHARS = 300
NAME_CHARS = 200


class Symbol(NamedTuple):
    name: str
    """Bare: `find` for `Picker:find`."""
    kind: str
    """function, method, class, struct, enum, interface, trait, type, module, macro, constant,
    variable, property, heading, or declaration (a prototype of something defined elsewhere)."""
    line: int
    """Of the name, not of a decorator above it."""
    end_line: int
    container: str = ""


class Outline(NamedTuple):
    symbols: tuple[Symbol, ...] = ()
    """In the order of the text."""
    exports: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    """One for each thing imported, in the language's own spelling: `..models.User`, `./util`."""
    description: str = ""
