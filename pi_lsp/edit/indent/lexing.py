"""For each line of some code, whether it begins inside a string, a comment or brackets.

That is all that re-indenting must know of a language, and it is far cheaper than a parse.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pi_lsp.edit.normalise import indent_of, is_blank

NO_QUOTE = "\n"
"""The `quote` of a string that no sign on its last line closes: a here-document, a YAML block."""


class LineSyntax(NamedTuple):
    """Where one line stands."""

    quote: str = ""
    """What closes the multi-line string or comment in which it begins, if any."""
    is_prose: bool = False
    """That is a comment or a docstring, whose indentation means nothing to the program."""
    bracket: str = ""
    """The innermost bracket that is open where it begins, or a backslash above it."""
    opens_block: bool = False
    """It ends with a colon outside brackets and comments."""

    @property
    def is_data(self) -> bool:
        """Its indentation is part of a string's value."""
        return bool(self.quote) and not self.is_prose


_PLAIN = LineSyntax()


def _quoted(quote: str) -> str:
    """A string with escapes, which may span lines. One that is never closed takes the rest."""
    return rf"{quote}(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+(?:{quote}|\\?\Z)"


def _until(closer: str) -> str:
    return rf".*?(?:{closer}|\Z)"


class _Dialect(NamedTuple):
    """Patterns for the tokens in which brackets do not count."""

    strings: str
    comments: str


_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"?'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'?"
_CHARACTER = r"'(?:\\[^\n][^'\n]{0,8}|[^'\\\n])'"
_TRIPLE = "|".join(map(_quoted, ('"""', "'''")))
_TEMPLATE = r"`(?:[^`\\$]++|\\.|\$\{(?:[^{}`]++|`[^`]*+`|\{[^{}]*+\})*+\}|\$)*+(?:`|\\?\Z)"
_REGEX = (
    r"/(?:(?<=[(,=:!&|?;\[]/)|(?<=[(,=:!&|?;\[ ] /)|(?<==> /)|(?<=return /))(?![/*>])"
    r"(?:[^/\\\n\[]|\\[^\n]|\[(?:[^\]\\\n]|\\[^\n]){0,200}+\]){1,500}+/"
)
_HEREDOC = r"""<<[-~<]? ?['"]?(?P<word>[A-Z][A-Z_\d]*+)\b['"]?[^\n]*+\n""" + _until(
    r"(?<=\n)[ \t]*(?P=word)\b"
)
_HASH = r"#[^\n]*"
_SLASHES = rf"//[^\n]*|/\*{_until(r'[*]/')}"

_DIALECTS = {
    "python starlark toml elixir julia graphql": _Dialect(f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}", _HASH),
    "javascript typescript tsx": _Dialect(f"{_TEMPLATE}|{_DOUBLE}|{_SINGLE}|{_REGEX}", _SLASHES),
    "vue svelte astro": _Dialect(f"{_TEMPLATE}|{_DOUBLE}|{_SINGLE}", _SLASHES),
    "go": _Dialect(f"`{_until('`')}|{_DOUBLE}|{_CHARACTER}", _SLASHES),
    "rust": _Dialect(
        r'r(?<!\w\w)(?P<fence>#*)"' + _until('"(?P=fence)') + "|" + _quoted('"') + f"|{_CHARACTER}",
        _SLASHES,
    ),
    "c cpp objc": _Dialect(
        r'R"(?P<tag>\w*)\(' + _until(r'\)(?P=tag)"') + f"|{_DOUBLE}|{_CHARACTER}", _SLASHES
    ),
    "java kotlin swift scala csharp zig": _Dialect(
        '"""' + _until('"""') + rf'|@"(?:[^"]|"")*+"?|{_DOUBLE}|{_CHARACTER}', _SLASHES
    ),
    "dart groovy json css scss proto": _Dialect(f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}", _SLASHES),
    "php": _Dialect(f"{_HEREDOC}|{_DOUBLE}|{_SINGLE}", _SLASHES),
    "bash ruby perl hcl dockerfile": _Dialect(
        f"{_HEREDOC}|{_DOUBLE}|{_SINGLE}", r"#(?<!\S#)[^\n]*"
    ),
    "lua": _Dialect(
        r"\[(?P<level>=*)\[" + _until(r"\](?P=level)\]") + f"|{_DOUBLE}|{_SINGLE}",
        r"--\[\[" + _until(r"\]\]") + r"|--[^\n]*",
    ),
}
_CLOSER = re.compile(r'''(?:"""|\'\'\'|["'`]|\*/|\]\])\Z''')
_DOCSTRING = re.compile(r"[ \t]*[rRuU]?")
_TOP_LEVEL = re.compile(r"(?:def|class|func|function|export) ")

_YAML_TOKEN = re.compile(
    r"""(?:^|(?<=[\s\[{,]))(?:\#.*|"(?:[^"\\]|\\.)*+(?P<double>")?|'(?:[^']|'')*+(?P<single>')?)"""
    r"|[\[\]{}]"
)
YAML_ENTRY = re.compile(
    r"""(?P<dashes>(?:[-?](?:\ +|$))*+)
        (?P<key>(?:&\S+\ )?
            (?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^\s"'\[{\#](?:(?!\ \#).)*?)\ *:(?:\s+|$))?
        (?:[&!]\S*+\s*)*+(?P<value>.*)""",
    re.VERBOSE,
)
"""A line of YAML without its indentation."""


def scan(language: str, lines: Sequence[str]) -> list[LineSyntax]:
    """`lines` must begin outside any string or bracket."""
    if language == "yaml":
        return _scan_yaml(lines)
    tokens = _tokens(language)
    return _scan_code(tokens, language == "python", lines) if tokens else [_PLAIN] * len(lines)


@cache
def _tokens(language: str) -> re.Pattern[str] | None:
    dialect = next((it for names, it in _DIALECTS.items() if language in names.split()), None)
    if dialect is None:
        return None
    return re.compile(
        rf"(?P<comment>{dialect.comments})|(?P<string>{dialect.strings})|(?P<end>\\?\n)"
        r"|(?P<opening>[({\[])|(?P<closing>[)}\]])|(?P<colon>:(?=[ \t]*(?:#[^\n]*)?\n))",
        re.DOTALL,
    )


def _scan_code(
    tokens: re.Pattern[str], has_docstrings: bool, lines: Sequence[str]
) -> list[LineSyntax]:
    text = "\n".join(lines) + "\n"
    rows, brackets = [_PLAIN], [""]
    for token in tokens.finditer(text):
        kind = token.lastgroup
        if kind == "end":
            if len(brackets) > 1 and _TOP_LEVEL.match(text, token.end()):
                del brackets[1:]  # one bracket that was left open must not spoil the whole file
            bracket = brackets[-1] or token[0].removesuffix("\n")
            rows.append(LineSyntax(bracket=bracket) if bracket else _PLAIN)
        elif kind == "opening":
            brackets.append(token[0])
        elif kind == "closing":
            del brackets[max(1, len(brackets) - 1) :]
        elif kind == "colon":
            if len(brackets) == 1:
                rows[-1] = rows[-1]._replace(opens_block=True)
        elif count := token[0].count("\n"):
            is_prose = kind == "comment" or token[0].startswith("<<~")
            if has_docstrings and not brackets[-1] and not rows[-1].bracket:
                start = text.rfind("\n", 0, token.start()) + 1
                is_prose = _DOCSTRING.fullmatch(text, start, token.start()) is not None
            closer = _CLOSER.search(token[0][-3:])
            rows += [LineSyntax(closer[0] if closer else NO_QUOTE, is_prose, brackets[-1])] * count
    return rows[: len(lines)]


def _scan_yaml(lines: Sequence[str]) -> list[LineSyntax]:
    rows: list[LineSyntax] = []
    block_under: int | None = None
    depth, quote = 0, ""
    for line in lines:
        indent = len(indent_of(line))
        if block_under is not None and (is_blank(line) or indent > block_under):
            rows.append(LineSyntax(NO_QUOTE))
            continue
        block_under = None
        if depth or quote:
            # A quoted scalar folds its lines, so their indentation is no more data than a list's.
            rows.append(LineSyntax(bracket="["))
            depth, quote = _flow_state(quote + line, depth)
            continue
        rows.append(_PLAIN)
        if entry := YAML_ENTRY.match(line, indent):
            if entry["value"].startswith(("|", ">")):
                dashes = entry["dashes"]
                block_under = indent + (len(dashes) if entry["key"] else len(dashes.rstrip()) - 1)
            elif entry["value"].startswith(("[", "{", '"', "'")):
                depth, quote = _flow_state(entry["value"], 0)
    return rows


def _flow_state(text: str, depth: int) -> tuple[int, str]:
    """How many brackets, and which quote, are open after `text`."""
    for token in _YAML_TOKEN.finditer(text):
        sign = token[0][0]
        if sign in "\"'" and not (token["double"] or token["single"]):
            return depth, sign
        if sign in "[{]}":
            depth = max(0, depth + (1 if sign in "[{" else -1))
    return depth, ""
