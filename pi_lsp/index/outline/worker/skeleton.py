"""Cutting source down before it is parsed: bodies that an outline needs nothing of, and macros.

Bodies are most of a file, and parsing is most of a cold build. They are told by their layout,
which is far cheaper, and anything unusual is left for the parser. Every line keeps its number.
"""

import re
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
_C_FUNCTION = re.compile(
    rb"(?P<head>\)[ \n]\{)(?P<body>(?:\n++(?:[ \t]|\w+:(?!:))[^\n]*+)++)(?P<tail>\n+\}\n)?"
)
_EXPORT_MACRO = re.compile(rb"(class|struct)( +[A-Z][A-Z0-9_]+)(?= +\w+(?: +final)?\s*[:{])")
_CALLING_CONVENTION = re.compile(rb"\([A-Z_]{4,}(?= ?\* ?\w+\)\s*\()")
_STRUCT = re.compile(rb"struct[ \w]{0,100}\s?\{(?:\n++[ \t#][^\n]*+)++")
_LONE_MACRO = re.compile(rb"(?<!,)\n[ \t]++[A-Z][A-Z0-9_]*+(?=\n|\Z)")
_ALL_BUT_BRACES = bytes(set(range(256)) - set(b"{}"))


def python_skeleton(data: bytes) -> bytes:
    """Where a body's brackets reach outside its indentation, the result does not parse."""

    def empty(function: re.Match[bytes]) -> bytes:
        body = function["body"]
        if b"import" in body or b"def " in body or b"class " in body:
            return function[0]
        return function["head"] + b"\n" * body.count(b"\n") + function["indent"] + b" pass"

    return _PYTHON_FUNCTION.sub(empty, data)


def c_skeleton(data: bytes) -> bytes:
    """Only a balanced body that closes in the first column, with no directive in it."""

    def empty(function: re.Match[bytes]) -> bytes:
        body = function["body"]
        if not function["tail"] or b"#" in body or not _is_balanced(body):
            return function[0]
        return function["head"] + b"\n" * body.count(b"\n") + function["tail"]

    return _C_FUNCTION.sub(empty, data)


def tame_macros(data: bytes) -> bytes:
    """Hide the C macros that derail a parser which has not seen their definitions.

    They stand in `class API Name {`, in `(WINAPI *name)(int)`, and alone on a struct's line.
    """
    data = _EXPORT_MACRO.sub(rb"\1", data)
    data = _CALLING_CONVENTION.sub(b"(", data)
    return _STRUCT.sub(lambda struct: _LONE_MACRO.sub(b"\n", struct[0]), data)


def _is_balanced(code: bytes) -> bool:
    braces = code.translate(None, _ALL_BUT_BRACES)
    depths = list(accumulate((1 if brace == ord("{") else -1 for brace in braces), initial=0))
    return min(depths) == depths[-1] == 0
