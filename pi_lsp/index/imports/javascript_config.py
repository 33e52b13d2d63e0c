"""What `tsconfig.json` and `package.json` say about where modules are. Either may be half-typed."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_NESTING = 8


@lru_cache(maxsize=128)
def load(text: str) -> Mapping[str, Any]:
    """JSON with comments and trailing commas. Empty if it is broken."""
    try:
        return table(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    except (ValueError, RecursionError):
        return {}


def table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object, depth: int = _NESTING) -> Iterator[str]:
    """Every string in a value: a list of fallbacks, say, or nested export conditions."""
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item, depth - 1)


def substitute(patterns: Mapping[str, Any], name: str) -> list[str]:
    """What a map such as `{"@/*": ["src/*"]}` makes of a name. The longest prefix wins."""
    if name in patterns:
        return list(strings(patterns[name]))
    fitting = [
        (len(prefix), pattern, name[len(prefix) : len(name) - len(suffix)])
        for pattern in patterns
        for prefix, star, suffix in [pattern.partition("*")]
        if star and name.startswith(prefix) and name.endswith(suffix)
    ]
    if not fitting:
        return []
    _, pattern, middle = max(fitting)
    return [target.replace("*", middle, 1) for target in strings(patterns[pattern])]


def entry_points(package: Mapping[str, Any], subpath: str) -> list[str]:
    """The paths, within a package, that `package/subpath` may mean; the likeliest first."""
    exports = package.get("exports")
    if not any(key.startswith(".") for key in table(exports)):
        exports = {".": exports}
    declared = substitute(table(exports), f"./{subpath}" if subpath else ".")
    if subpath:
        return [*declared, subpath, f"src/{subpath}"]
    fields = strings([package.get(field) for field in ("source", "module", "main", "types")])
    return [*declared, *fields, "src/index", "index"]
