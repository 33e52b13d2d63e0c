"""Cutting source down before it is parsed: bodies that an outline needs nothing of, and macros.

Bodies are most of a file, and parsing is most of a cold build. They are told by their layout,
which is far cheaper, and anything unusual is left for the parser. Every line keeps its number.

A pattern also matches a body that does not close as it should, which is then left as it is. To fail
there would have the search start again inside that body, and take quadratic time.
"""

import re
from collections.abc import Iterable
from itertools import accumulate

_PYTHON_LINE = (
    r"""(?:[^\n"'\#\\]++|\#[^\n]*+|\\.?"""
    r"""|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"""
    r"""|"(?!"")(?:[^"\\\n]++|\\.)*+"|'(?!'')(?:[^'\\\n]++|\\.)*+')*+"""
)
_PYTHON_FUNCTION = re.compile(
    (
        r"(?P<head>\n(?P<indent>[ ]*+)(?:async[ ])?def[ ][^\n]*+"
        r"(?:(?<=\()(?:\n(?P=indent)[ ][^\n]*+)*+\n(?P=indent)\)[^\n]*+)?(?<=:))"
        rf"(?P<body>(?:\n++(?P=indent)[ ]{_PYTHON_LINE}(?=\n|\Z))++)"
    ).encode(),
    re.DOTALL,
)
_PYTHON_VALUE = re.compile(
    (
        r"(?P<head>\n(?P<indent>[ ]*+)(?!__all__)[\w.]++[ ]=[ ][\w.]*+[(\[{](?<!\w\[))"
        rf"(?P<body>(?:\n++(?P=indent)[ ]{_PYTHON_LINE}(?=\n))++)"
        r"(?P<closed>(?=\n(?P=indent)[)\]}]\n))?"
    ).encode(),
    re.DOTALL,
)
_C_BODY = rb"(?P<body>(?:\n++(?:[ \t]|\w+:(?!:)|\#(?:if|el|endif))[^\n]*+)++)"
# What closes with `};` is a type, as after `class Oven : decltype(base) {`, and keeps its members.
_C_FUNCTION = re.compile(rb"(?P<head>\)[ \n]\{)" + _C_BODY + rb"(?P<tail>\n+\}\n)?")
_C_TABLE = re.compile(rb"(?P<head>=[ \n]\{)" + _C_BODY + rb"(?P<tail>\n+\};?\n)?")
_C_DIRECTIVE = re.compile(rb"#[ \t]*(if|endif|define|include)")
_EXPORT_MACRO = rb" +[A-Z][A-Z0-9_]+(?= +\w+(?: +final)?\s*[:{])"
_CALLING_CONVENTION = re.compile(rb"\([A-Z_]{4,}(?= ?\* ?\w+\)\s*\()")
_STRUCT = re.compile(rb"struct[ \w]{0,100}\s?\{(?:\n++[ \t#][^\n]*+)++")
_LONE_MACRO = re.compile(rb"(?<!,)\n[ \t]++[A-Z][A-Z0-9_]*+(?=\n|\Z)")
_ALL_BUT_BRACES = bytes(set(range(256)) - set(b"{}"))


def python_skeleton(data: bytes) -> bytes:
    """Empties functions, and the brackets of values that take several lines.

    Where a body's brackets reach outside its indentation, the result does not parse.
    """

    def empty(function: re.Match[bytes]) -> bytes:
        body = function["body"]
        if b"import" in body or b"def " in body or b"class " in body:
            return function[0]
        return function["head"] + b"\n" * body.count(b"\n") + function["indent"] + b" pass"

    def empty_value(value: re.Match[bytes]) -> bytes:
        body = value["body"]
        # The head may be text in a string, which these quotes end.
        if value["closed"] is None or b'"""' in body or b"'''" in body:
            return value[0]
        return value["head"] + b"\n" * body.count(b"\n")

    return _PYTHON_VALUE.sub(empty_value, _PYTHON_FUNCTION.sub(empty, data))


def c_skeleton(data: bytes) -> bytes:
    """Empties each balanced function body or initializer that closes in the first column."""

    def empty(braced: re.Match[bytes]) -> bytes:
        body = braced["body"]
        if not braced["tail"] or not _is_balanced(body) or not _has_only_whole_conditions(body):
            return braced[0]
        return braced["head"] + b"\n" * body.count(b"\n") + braced["tail"]

    return _C_TABLE.sub(empty, _C_FUNCTION.sub(empty, data))


def tame_macros(data: bytes) -> bytes:
    """Hide the C macros that derail a parser which has not seen their definitions.

    They stand in `class API Name {`, in `(WINAPI *name)(int)`, and alone on a struct's line.
    """
    for keyword in (b"class", b"struct"):  # a pattern that starts with a word is far quicker
        data = re.sub(keyword + _EXPORT_MACRO, keyword, data)
    data = _CALLING_CONVENTION.sub(b"(", data)
    return _STRUCT.sub(lambda struct: _LONE_MACRO.sub(b"\n", struct[0]), data)


def _is_balanced(code: bytes) -> bool:
    braces = code.translate(None, _ALL_BUT_BRACES)
    return not braces or _nests(1 if brace == ord("{") else -1 for brace in braces)


def _has_only_whole_conditions(code: bytes) -> bool:
    """Whether each `#if` has its `#endif`, and nothing is defined or included."""
    directives = _C_DIRECTIVE.findall(code) if b"#" in code else []
    if not {b"if", b"endif"}.issuperset(directives):
        return False
    return _nests(1 if directive == b"if" else -1 for directive in directives)


def _nests(steps: Iterable[int]) -> bool:
    depths = list(accumulate(steps, initial=0))
    return min(depths) == depths[-1] == 0
