"""From the text of an import to one specifier for each thing that it brings in."""

import re
from collections.abc import Iterator, Sequence

from pi_lsp.syntax import Language, read_imports

_SPECIFIER_CHARS = 300
_JAVA_NOISE = re.compile(r"^import\s+(?:static\s+)?|[;\s]")
_RENAMING = re.compile(r"^import\s|(?:=>|\sas\s)\s*\w+|\s")
_QUOTED = re.compile(r"""["']([^"']*)["']""")
_REQUIRE_RELATIVE = re.compile(r"""require_relative[\s(]*["']([^"']*)""")


def specifiers(language: Language, text: str, modules: Sequence[str]) -> list[str]:
    """`modules` names the inline modules around the import, outermost first."""
    if language.name == "python":
        names = list(_python(language, text))
    elif language.name == "rust":
        names = [name for name in _rust(language, text, modules) if name != "self"]
    elif language.name == "java":
        names = [_JAVA_NOISE.sub("", text)]
    elif language.name in ("scala", "elixir"):
        names = _braced(text)
    elif language.name == "ruby" and (relative := _REQUIRE_RELATIVE.match(text)):
        names = [relative[1] if relative[1].startswith(".") else f"./{relative[1]}"]
    elif language.name == "php" and text.startswith(("require", "include")):
        names = _QUOTED.findall(text)[-1:]
    else:
        names = [text.strip("\"'`")]
    return [name for name in names if len(name) <= _SPECIFIER_CHARS and name.isprintable()]


def _braced(text: str) -> list[str]:
    """`a.{B, C}` gives `a.B` and `a.C`, and Scala's `a._` gives `a.*`."""
    path, _, listed = _RENAMING.sub("", text).partition("{")
    names = (path + name if listed else name for name in (listed or path).rstrip("}").split(","))
    return [re.sub(r"\._$", ".*", name) for name in names if name]


def _python(language: Language, statement: str) -> Iterator[str]:
    """`from .a import b, c` gives `.a.b` and `.a.c`, whether those are modules or not."""
    for module, name, _ in read_imports(language, statement):
        prefix = module if module.endswith(".") else f"{module}."
        yield module if name in ("", "*") else prefix + name


def _rust(language: Language, text: str, modules: Sequence[str]) -> Iterator[str]:
    """`mod a;` gives `self::a`. `self` and `super` are restated from the file's own module."""
    if text.startswith('"'):  # #[path = "..."]
        yield "/".join([".", *modules, text.strip('"')])
        return
    if declared := re.search(r"\bmod\s+(?:r#)?(\w+)\s*;", text):
        text = f"self::{declared[1]}"
    for module, name, _ in read_imports(language, f"use {text}"):
        path = [part for part in (*module.split("::"), name) if part not in ("", "*")]
        if modules and path and path[0] in ("self", "super"):
            ups = min(path.count("super"), len(modules))
            rest = [part for part in path if part != "self"][ups:]
            kept = modules[: len(modules) - ups]
            path = rest if rest[:1] == ["super"] else ["self", *kept, *rest]
        yield "::".join(path)
