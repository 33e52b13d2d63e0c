"""Comments as prose: what is said of a file, less legal boilerplate, or of a definition."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import dropwhile, takewhile

from pi_lsp.index.outline.symbols import DESCRIPTION_CHARS
from pi_lsp.index.outline.worker.query import Mark
from pi_lsp.syntax import Language

_HEAD_BYTES = 8_000

_COMMENTS = {
    "#": r"""[rRuU]?(?:\"\"\"(?P<double>.*?)(?:\"\"\"|\Z)|'''(?P<single>.*?)(?:'''|\Z))"""
    r"|(?:=begin|/\*)(?P<block>.*?)(?:\n=end|\*/)|(?P<lines>(?:[ \t]*#[^\n]*\n?)+)",
    "//": r"/\*(?P<block>.*?)(?:\*/|\Z)|(?P<lines>(?:[ \t]*//[^\n]*\n?)+)",
    "--": r"(?:--\[=*\[|\{-|/\*)(?P<block>.*?)(?:\]=*\]|-\}|\*/|\Z)"
    r"|(?P<lines>(?:[ \t]*--(?!\[=*\[)[^\n]*\n?)+)",
    "(*": r"\(\*(?P<block>.*?)(?:\*\)|\Z)",
    "<!--": r"<!--(?P<block>.*?)-->",
}
_PREAMBLE = (
    r"""\s+|#![^\n]*|<\?php|declare\([^\n]*|["']use \w+["'];?|set -[^\n]*"""
    r"|\{-#.*?#-\}|#pragma once|#ifndef \w+\s+#define \w+"
)
_DECORATION = re.compile(r"^#'|^[\s/*#!=~|-]+|(?<![\s*/#=~-])(?:\s+[\s*/#=~-]*|[*/#=~-]{3,})$")
_MARKUP = re.compile(
    r"[@\\](?:file(?:overview)?|overview|brief|desc(?:ription)?|component)\b|</?\w+>"
)
_DIRECTIVE = re.compile(
    r"@|-?\*-|(?:en)?coding[:=]|vim?:|go:|\+build|<reference|SPDX-|frozen_string_literal|:\w+:"
    r"|(?:eslint|prettier|biome|oxlint|tslint|jshint|clang-format|shellcheck|noqa|global )\b"
    r"|(?:type|typed|mypy|pyright|pylint|ruff|flake8|fmt|isort|rubocop|luacheck|stylua|swiftlint):"
    r"|Authors?\b|Created by |[\w.+-]+\.\w{1,5}$"
)
_LEGAL = re.compile(
    r"copyright|\(c\) \d|©|all rights reserved|licen[sc]ed (?:under|to)|\blicen[sc]e[,:]? v"
    r"|(?:the|public|mit|bsd|apache|style|this|same) licen[sc]e\b(?! (?:key|check|server))"
    r"|licen[sc]e(?: file|\.\w)|permission (?:is hereby|to use|notice)|redistribution|free software"
    r"|warrant(?:y|ies)|neither the name|this file is part of|/licenses/"
)
"""For text in lower case, which is far quicker to search than any case."""
_DELIMITERS = re.compile(
    r"""^(?:@doc false|\[\[|\(\*+|\{-\s*\|?"""
    r"""|(?:@\w*doc +)?(?:~[sS]|raw)?(?:\"\"\"|"(?=[^"]*"$))|'')"""
    r"""|(?:\]\]|\*\)|-\}|\"\"\"|'')$"""
)
_INLINE_TAG = re.compile(r"\{@\w+\s+([^{}]*)\}")


def leading_description(language: Language, data: bytes) -> str:
    opener = language.comment[0]
    comments = _leading_comments(data[:_HEAD_BYTES].decode(errors="replace"), opener)
    for comment in sorted(comments, key=_is_docstring, reverse=True):
        if prose := _prose(comment[comment.lastgroup or 0]):
            return prose
    return ""


def main_description(path: str, language: Language, data: bytes, outermost: Sequence[Mark]) -> str:
    """The comment on the definition named after the file, else the first one's doc comment."""
    opener = language.comment[0]
    stem = path.rpartition("/")[2].partition(".")[0].lower().replace("_", "").replace("-", "")
    for mark in outermost:
        if mark.name.lower().replace("_", "") == stem:
            return _prose(_comment_above(data, mark, opener))
    for mark in outermost:
        if mark.kind not in ("module", "variable", "constant"):
            above = _comment_above(data, mark, opener)
            return _prose(above) if above.startswith(("/**", "///")) else ""
    return ""


def comment_text(comment: bytes) -> str:
    """A definition's comment or docstring as one line, without its markers."""
    lines = comment[: 8 * DESCRIPTION_CHARS].decode(errors="replace").split("\n")
    text = " ".join([line.strip().removeprefix("#'").strip(" \t/*#;=|-") for line in lines])
    if "@" in text or "<" in text:
        text = _INLINE_TAG.sub(r"\1", _MARKUP.sub("", text))
    text = _DELIMITERS.sub("", text.replace("\0", " ").strip())
    if text.count('"') == 1:  # its partner opened the comment
        text = text.removesuffix('"')
    return " ".join(text.split())[:DESCRIPTION_CHARS]


def is_legal(comment: str) -> bool:
    return bool(_LEGAL.search(comment.lower()))


def _is_docstring(comment: re.Match[str]) -> bool:
    return comment.lastgroup in ("double", "single") or comment[0].startswith("//!")


def _comment_above(data: bytes, mark: Mark, opener: str) -> str:
    above = data[max(0, mark.start - _HEAD_BYTES) : mark.start].decode(errors="replace")
    upwards = map(str.strip, reversed(above.split("\n")[:-1]))
    lines = list(dropwhile(lambda line: line.startswith(("#[", "@")), upwards))
    if lines and lines[0].endswith("*/"):
        length = len(list(takewhile(lambda line: "/*" not in line, lines))) + 1
    else:
        length = len(list(takewhile(lambda line: line.startswith(opener), lines)))
    return "\n".join(reversed(lines[:length]))


@cache
def _scanner(opener: str) -> re.Pattern[str]:
    return re.compile(f"{_PREAMBLE}|{_COMMENTS[opener]}", re.DOTALL)


def _leading_comments(head: str, opener: str) -> Iterator[re.Match[str]]:
    position = 0
    while opener in _COMMENTS and (match := _scanner(opener).match(head, position)):
        position = match.end()
        if match.lastgroup:
            yield match


def _prose(comment: str) -> str:
    lines = [
        _MARKUP.sub("", _DECORATION.sub("", line[:400])).strip() for line in comment.split("\n")
    ]
    kept: list[str] = []
    for number, paragraph in enumerate("\n".join(lines).strip().split("\n\n")):
        sentences = [line for line in paragraph.split("\n") if not _DIRECTIVE.match(line)]
        if is_legal(paragraph.replace("\n", " ")):
            # A title often stands right above the copyright line.
            before = list(takewhile(lambda line: not is_legal(line), sentences))
            titled = number == 0 and (len(before) < len(sentences) or "SPDX-" in paragraph)
            sentences = before if titled else []
        kept += " ".join(sentences).replace("\0", " ").split()
        if sum(map(len, kept)) > DESCRIPTION_CHARS:
            break
    return _INLINE_TAG.sub(r"\1", " ".join(kept))[:DESCRIPTION_CHARS]
