"""Hiding the uses of C macros that derail a parser which has not seen their definitions."""

import re

_EXPORT_MACRO = re.compile(rb"(class|struct)( +[A-Z][A-Z0-9_]+)(?= +\w+(?: +final)?\s*[:{])")
_CALLING_CONVENTION = re.compile(rb"\([A-Z_]{4,}(?= ?\* ?\w+\)\s*\()")
_STRUCT = re.compile(rb"struct[ \w]{0,100}\s?\{(?:\n++[ \t#][^\n]*+)++")
_LONE_MACRO = re.compile(rb"(?<!,)\n[ \t]++[A-Z][A-Z0-9_]*+(?=\n|\Z)")


def tame_macros(data: bytes) -> bytes:
    """`class API Name {`, `(WINAPI *name)(int)`, and a struct's `COMMON_FIELDS` line."""
    data = _EXPORT_MACRO.sub(rb"\1", data)
    data = _CALLING_CONVENTION.sub(b"(", data)
    return _STRUCT.sub(lambda struct: _LONE_MACRO.sub(b"\n", struct[0]), data)
