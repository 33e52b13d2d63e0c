"""The one way to load code late: a package's front door imports each name when it is first used.

A door lists its imports under `if TYPE_CHECKING:`, where mypy and import-linter check them, and
ends that block with `else: __getattr__ = lazy.exports(__name__)`. The caller then chooses when:

    from pi_lsp.markdown import make_safe    # loads markdown-it now
    from pi_lsp import markdown              # loads it at the first `markdown.make_safe`

An import blocks, so a first use belongs on a thread, not on the event loop.
"""

import ast
import importlib
import sys
from collections.abc import Callable
from functools import cache


def exports(package: str) -> Callable[[str], object]:
    """The module-level `__getattr__` for the door of `package`."""

    def load(name: str) -> object:
        origin = origins(package).get(name)
        if origin is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if origin == package:
            return importlib.import_module(f"{package}.{name}")
        value = getattr(importlib.import_module(origin), name)
        setattr(sys.modules[package], name, value)
        return value

    return load


@cache
def origins(package: str) -> dict[str, str]:
    """Each name that the door of `package` imports under `if TYPE_CHECKING:`, and its module."""
    with open(str(sys.modules[package].__file__), "rb") as source:
        door = ast.parse(source.read())
    return {
        alias.name: statement.module
        for block in door.body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom) and statement.module
        for alias in statement.names
    }
