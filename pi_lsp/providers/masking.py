"""Hiding tokens in text that is about to leave the machine."""

from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from itertools import pairwise
from typing import Any

import re2

from pi_lsp.config import Settings

MASK = "[masked secret]"

_HIDDEN = MASK.encode()
_SHORTEST_KEY = 12  # anything shorter is a placeholder such as "ollama", and an ordinary word too

_TOKENS = (
    r"sk-(?:or|ant|proj|svcacct|admin)-[\w-]{16,}",  # OpenRouter, Anthropic, OpenAI
    r"sk-[\w-]*(?:[A-Za-z0-9]{20}|[A-Z0-9][\w-]{16})[\w-]*",
    r"[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}",  # Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{22,}|glpat-[\w-]{20,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",
    r"AIza[\w-]{30,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:xox[abeoprs]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    r"(?:hf|npm|gsk|r8|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,}|(?:xai|pplx)-[A-Za-z0-9]{40,}",
    r"pypi-Ag[\w-]{30,}|ctx7sk[\w-]{16,}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-1\w{50,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",  # JSON Web Token
)
# In each shape, the first group is what stays.
_SHAPES = (
    rf"(\b|\\[nrt]|_)(?:{'|'.join(_TOKENS)})",
    r"(?i)(aws_?secret_?(?:access_?)?key\W{1,6})[A-Za-z0-9/+]{40}",
    r"(\bBearer )[\w.~+/-]*[A-Za-z0-9]{24}[\w.~+/=-]*",
)
# People do not escape their passwords, so one runs from the first colon to the last `@`.
_URL_WITH_AT = r"""[a-zA-Z][\w+.-]*://[^\s'"`]*@[^\s'"`]*"""
_NEXT_URL = r"[,;|=(][a-zA-Z][\w+.-]*://"
_CREDENTIALS = r"([^/]*://[^:/\[?#]*:)(.{3,}?)(@[^@?]*(?:\?[^=@]*=.*)?)\z"
_PORT_AND_PATH = r"(?:\d{1,5}|\$?\{[^}]*\}|\$\w+|%[sd])[/?#]"
_WEB_OR_GIT = r"(?i)(?:.*\+)?(?:https?|wss?|ssh|git):"
_QUERY_PASSWORD = r"""(?i)([?&;](?:\w*password|passwd|pwd)=)([^\s'"`&;]{3,})"""
_PLACEHOLDER = r"\$?\{.*\}|\$\(.*\)|\$[A-Za-z_]\w*|<.*>|%s|%\(\w+\)s|%\w+%|\*+|#\{.*\}|\[masked"
_PRIVATE_KEY = r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)((?s:.*?))(-----END [A-Z ]*-----|\z)"
_BASE64_LINE = r"[A-Za-z0-9+/=]{40,}"
_WORD = r"\[masked secret\]|[\w+/=-]{4,}"


def keys_in(settings: Settings) -> tuple[str, ...]:
    """The user's own keys, which are masked whatever their shape."""
    values = (getattr(settings, it.name) for it in fields(settings) if it.metadata["secret"])
    return tuple(value for value in values if value)


def mask(text: str, keys: Iterable[str] = ()) -> str:
    """`text` as valid Unicode, without `keys` or well-known tokens. Every line keeps its number."""
    for key in keys:
        if len(key) >= _SHORTEST_KEY:
            text = text.replace(key, MASK)
    data = text.encode(errors="replace")
    data = _compiled(_PRIVATE_KEY).sub(_without_key_material, data)
    for shape in _SHAPES:
        data = _compiled(shape).sub(lambda match: match[1] + _HIDDEN, data)
    data = _compiled(_URL_WITH_AT).sub(lambda match: _without_passwords(match[0]), data)
    data = _compiled(_QUERY_PASSWORD).sub(lambda match: match[1] + _hidden(match[2]), data)
    return str(data, "utf-8")


def _without_passwords(urls: bytes) -> bytes:
    """`urls` is one URL, or several with no space between them."""
    starts = [0, *(match.start() + 1 for match in _compiled(_NEXT_URL).finditer(urls)), len(urls)]
    return b"".join(_without_password(urls[start:end]) for start, end in pairwise(starts))


def _without_password(url: bytes) -> bytes:
    if not (match := _compiled(_CREDENTIALS).match(url)):
        return url
    start, password, rest = match.groups()
    is_path = _compiled(_PORT_AND_PATH).match(password) and _compiled(_WEB_OR_GIT).match(start)
    if is_path or b"://git@" in start or rest.startswith(b"@sha256:"):
        return url
    return bytes(start + _hidden(password) + rest)


def _hidden(password: bytes) -> bytes:
    """A template's placeholder stays, so that code can still be read and edited."""
    is_open_template = password.startswith((b"{", b"${")) and b"}" not in password
    return password if is_open_template or _compiled(_PLACEHOLDER).fullmatch(password) else _HIDDEN


def _without_key_material(block: Any) -> bytes:
    """Code that merely names the markers stays readable, and so do line numbers."""
    begin, body, end = block.groups()
    is_key = end and (b"(" not in body or _compiled(_BASE64_LINE).search(body))
    material = _compiled(_WORD if is_key else _BASE64_LINE)
    return bytes(begin + material.sub(lambda it: it[0] if it[0].isdigit() else _HIDDEN, body) + end)


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode())
