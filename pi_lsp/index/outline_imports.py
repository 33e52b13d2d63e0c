"""From the text of an import to one specifier for each thing that it brings in."""

import re
from collections.abc import Iterator, Sequence

_SPECIFIER_CHARS = 300
_PYTHON_NOISE = re.compile(r"#.*|[()\\]|\bas\s+\w+")
_RUST_NOISE = re.compile(r"//.*|/\*[^*]*\*/|\bas\s+\w+|\br#")
_RUST_TOKEN = re.compile(r"\w+|[{},]")
_JAVA_NOISE = re.compile(r"^import\s+(?:static\s+)?|[;\s]")
_QUOTED = re.compile(r"""["']([^"']*)["']""")
_REQUIRE_RELATIVE = re.compile(r"""require_relative[\s(]*["']([^"']*)""")


def specifiers(language: str, text: str, modules: Sequence[str]) -> list[str]:
    """`modules` names the inline modules around the import, outermost first."""
    if language == "python":
        found = _python(text)
    elif language == "rust":
        found = _rust(text, modules)
    elif language == "java":
        found = [_JAVA_NOISE.sub("", text)]
    elif language == "ruby" and (relative := _REQUIRE_RELATIVE.match(text)):
        found = [relative[1] if relative[1].startswith(".") else f"./{relative[1]}"]
    elif language == "php" and text.startswith(("require", "include")):
        found = _QUOTED.findall(text)[-1:]
    else:
        found = [text.strip("\"'`")]
    return [name for name in found if len(name) <= _SPECIFIER_CHARS and name.isprintable()]


def _python(statement: str) -> list[str]:
    """`from .a import b, c` gives `.a.b` and `.a.c`, whether those are modules or not."""
    words = _PYTHON_NOISE.sub(" ", statement).replace(",", " ").replace(".import ", ". import ")
    keyword, *names = words.replace("*", " *").split() or [""]
    if keyword == "import":
        return names
    if "import" not in names:
        return []
    middle = names.index("import")
    module = keyword.removeprefix("from") + "".join(names[:middle])
    prefix = module if module.endswith(".") else f"{module}."
    return [module if name == "*" else prefix + name for name in names[middle + 1 :]]


def _rust(text: str, modules: Sequence[str]) -> list[str]:
    """`mod a;` gives `self::a`. `self` and `super` are restated from the file's own module."""
    if text.startswith('"'):  # #[path = "..."]
        return ["/".join([".", *modules, text.strip('"')])]
    if declared := re.search(r"\bmod\s+(?:r#)?(\w+)\s*;", text):
        text = f"self::{declared[1]}"
    found = []
    for path in _use_paths(text):
        if modules and path[0] in ("self", "super"):
            ups = min(path.count("super"), len(modules))
            rest = [part for part in path if part != "self"][ups:]
            kept = modules[: len(modules) - ups]
            path = rest if rest[:1] == ["super"] else ["self", *kept, *rest]
        found.append("::".join(path))
    return [name for name in found if name != "self"]


def _use_paths(tree: str) -> Iterator[list[str]]:
    """`a::{self, b::{c, d}}` gives `a`, `a::b::c` and `a::b::d`."""
    path: list[str] = []
    groups = [0]
    pending = False
    for token in [*_RUST_TOKEN.findall(_RUST_NOISE.sub(" ", tree).replace("*", "self")), ","]:
        if token == "{":
            groups.append(len(path))
            pending = False
        elif token in ",}":
            if pending and len(path) < _SPECIFIER_CHARS:
                yield path[:]
            if token == "}" and len(groups) > 1:
                groups.pop()
            del path[groups[-1] :]
            pending = False
        else:
            path += [token] * (token != "self" or not path)
            pending = True
