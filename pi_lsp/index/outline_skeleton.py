"""Emptying function bodies that hold nothing for an outline, so that less is parsed.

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


def _is_balanced(code: bytes) -> bool:
    braces = code.translate(None, _ALL_BUT_BRACES)
    depths = list(accumulate((1 if brace == ord("{") else -1 for brace in braces), initial=0))
    return min(depths) == depths[-1] == 0
