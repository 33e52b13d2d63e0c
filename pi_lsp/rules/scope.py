"""The globs of a rule, from however they are written, and the paths that they take in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pi_lsp import limits
from pi_lsp.globs import BadGlob, Glob, Subject, TooCostly, split_negation
from pi_lsp.rules.fields import Field, unquote
from pi_lsp.rules.records import Violation, problem
from pi_lsp.text import File, Span

_TOKEN = re.compile(
    r"""[\s,]++ | \#[^\r\n]*+ | (?:-|[|>][-+]?)(?=\s|\Z) | -(?=["'*])
      | (?P<quoted> "(?:\\.|[^"\\\r\n])*+" | '(?:''|[^'\r\n])*+' | [“‘`][^“‘”’`\r\n]*+[”’`] )
      | (?P<bare>)""",
    re.VERBOSE,
)
_IN_GLOB = re.compile(r"\\.|[{}(),\r\n]|(?<=[ \t])#")
_FLOW_LIST = re.compile(
    r"""\[( (?: "(?:\\.|[^"\\\r\n])*+"? | '[^'\r\n]*+' | \[[^][]*+\] | \s\#[^\r\n]*+ | [^]] )*+ )\]
        \s*+ (?:\#[^\r\n]*+\s*+)*+""",
    re.VERBOSE,
)
_ANCHOR = re.compile(r"(?:&\w++\s++)?")


class Written(NamedTuple):
    """A glob, and the value in the rule file that holds it."""

    text: str
    span: Span
    quoted: bool


class Pattern(NamedTuple):
    written: Written
    glob: Glob
    negated: bool


@dataclass(frozen=True)
class Scope:
    """Without patterns it takes in every path or, after a failure to read them, none."""

    patterns: tuple[Pattern, ...] = ()
    everything: bool = False

    def match(self, subject: Subject) -> str | None:
        """The glob that takes the path in, unless a negated one, in any position, rules it out."""
        if not self.patterns or self.excluding(subject):
            return None
        wanted = [pattern for pattern in self.patterns if not pattern.negated]
        return _first_match(wanted, subject) if wanted else self.patterns[0].written.text

    def excluding(self, subject: Subject) -> str | None:
        return _first_match([pattern for pattern in self.patterns if pattern.negated], subject)


def _first_match(patterns: list[Pattern], subject: Subject) -> str | None:
    subject.refuel()
    try:
        return next((it.written.text for it in patterns if it.glob.matches(subject)), None)
    except TooCostly:
        return None


def written_globs(file: File, field: Field) -> Iterator[Written]:
    """The globs in a list, an inline list or a comma-separated string, quoted or not."""
    anchor = _ANCHOR.match(file.text, *field.span)
    at, end = anchor.end() if anchor else field.span.start, field.span.end
    if flow := _FLOW_LIST.fullmatch(file.text, at, end):
        at, end = flow.span(1)
    elif re.compile(r"""\[\s*+["']""").match(file.text, at, end):  # never closed
        at += 1
    while at < end:
        token = _TOKEN.match(file.text, at, end)
        assert token
        at = token.end()
        if token["quoted"]:
            for text in _split_commas(unquote(token["quoted"])):
                yield Written(text, Span(*token.span()), quoted=True)
        elif token["bare"] is not None:
            text = file.text[at : _end_of_glob(file.text, at, end)].rstrip()
            if text not in ("~", "null"):
                yield Written(text.strip("\"'"), Span(at, at + len(text)), quoted=False)
            at += len(text)


def compile_scope(globs: list[Written], folder: str) -> tuple[Scope, list[Violation]]:
    """An invalid glob matches nothing, and the others still work."""
    patterns: list[Pattern] = []
    problems = []
    count = 0
    for written in globs:
        try:
            pattern = compile_pattern(written, folder)
        except BadGlob as error:
            problems.append(problem(written.span, f"This glob {error}. Simplify it.", "error"))
            continue
        if (count := count + pattern.glob.patterns) > limits.BRACE_PATTERNS:
            message = (
                f"From here on the rule has more than {limits.BRACE_PATTERNS:,} patterns,"
                " the limit, so the rest are ignored. Use wider globs."
            )
            problems.append(problem(written.span, message, "error"))
            break
        patterns.append(pattern)
    if problems and all(pattern.negated for pattern in patterns):
        patterns = []  # alone, they would take in nearly everything
    return Scope(tuple(patterns)), problems


def compile_pattern(written: Written, folder: str) -> Pattern:
    """`folder` is the rule's own, which its globs are relative to but may also spell out."""
    negated, text = split_negation(written.text)
    if "/" not in text:
        return Pattern(written, Glob("**/" + text), negated)
    text = text.removeprefix("./").lstrip("/")
    if folder and text.startswith(folder):
        text = "{" + re.sub(r"\W", r"\\\g<0>", folder) + ",}" + text.removeprefix(folder)
    return Pattern(written, Glob(text), negated)


def _split_commas(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        end = _end_of_glob(text, at, len(text), comments=False)
        if glob := text[at:end].strip():
            yield glob
        at = end + 1


def _end_of_glob(text: str, at: int, end: int, comments: bool = True) -> int:
    depth = 0
    for mark in _IN_GLOB.finditer(text, at, end):
        depth = max(0, depth + (mark[0] in "{(") - (mark[0] in "})"))
        if mark[0] in "\r\n" or (mark[0] == "," and not depth) or (mark[0] == "#" and comments):
            return mark.start()
    return end
