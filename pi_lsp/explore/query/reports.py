"""Taking a pasted text apart: its title, its prose, its code and its error messages."""

import re
from itertools import pairwise
from typing import NamedTuple

from pi_lsp import markdown
from pi_lsp.explore.query.vocabulary import STOP_WORDS
from pi_lsp.text import with_line_ending

MOST_MESSAGES = 8
MESSAGE_CHARS = 500
REMARK_WORDS = 24

ERROR = re.compile(
    r"(?:Error|Exception|Warning|\b(?i:error|warning|warn|fatal|panic|failed))(?:[:\]]| \()"
    r"|^(?:INFO|DEBUG|E  )|\b(?:ERROR|WARN|WARNING|FATAL|FAIL|Assertion|panicked)\b"
    r"|\b\d\d:\d\d:\d\d|^\[[\w.:-]+\]:? "
)
"""What marks a line as a program's output."""

_CHATTER = re.compile(r"\n(?:[^\na-z]{0,40}\b|.{0,40}[\[=|])(?:DEBUG|INFO|TRACE)\b(?! *=).*")
_COLOUR = re.compile(r"(?:\x1b|\\u001b)\[[\d;]{0,30}[mK]")
_QUOTED_TRACE = re.compile(r"\\n(?:\\t|  +)\S")
_ESCAPE = re.compile(r'\\([nrt"\\/])')
_UNESCAPED = {"n": "\n", "r": "", "t": "\t"}
_MARKUP = re.compile(
    r"<!--(?s:.*?)(?:-->|\Z)|!\[[^\]\n]{0,200}\]"
    r"|</?(?:a|b|br|code|details|div|img|p|pre|summary)\b[^<>]{0,500}>"
)
_FORM_LINE = re.compile(
    r"\s*(?:#{1,6} .{0,60}|\*\*[^*]{1,60}\*\*:?|[-*] \[[ xX]\].*|Description|_No response_"
    r"|\(last modified by .*"
    r"|(?:[-*] +)?(?i:[\w .+*()`/]{0,30}\b(?:version|os|system|browser|platform)\b"
    r"[^:]{0,30}:.{0,80})"
    r"|(?:[-*] +)?[\w .-]{1,30}(?::|==| |: )\s*v?\d+\.\d[\w.+-]*)\s*"
)
"""The headings, tick boxes and lists of versions that an issue's template asks for."""
_TRACE_LINE = re.compile(
    r"\s*(?:Traceback \(most recent|stack (?:back)?trace\w*:|goroutine \d+ \[|[~^]+\s*$"
    r"|The above exception was the direct cause|During handling of the above exception)"
)
"""What stands between a trace's frames."""
_LONG_GAP = re.compile(r"\s{3,}")
_HEADING = re.compile(r"(?m)^(?:#{2,6} \w.*|\*\*\w[^*\n]{1,60}\*\*:?|Description)\s*$")
_CODE_LINE = re.compile(r"(?:\t| {2,})(?![-*] |\d\. )|>>> |\$ |(?:from \S+ )?import |.*[;{}]\s*$")
_QUOTED_SENTENCE = re.compile(r"[\"`“]((?:[^\s\"`“”]+ ){3,}[^\s\"`“”]+)[\"`”]")


class Report(NamedTuple):
    title: str
    prose: str
    code: str
    messages: list[str]
    """What a program may have printed."""
    has_title: bool
    """Whether a person's title and remarks go with it."""
    is_written: bool
    """Whether a person wrote it up, rather than paste a program's output with a remark at most."""


def as_printed(text: str) -> str:
    """Without a terminal's colours, and with the lines of a trace that a JSON log has quoted."""
    text = _COLOUR.sub("", with_line_ending(text.removeprefix("\ufeff"), "\n")).strip()
    if "\n" not in text and _QUOTED_TRACE.search(text):
        return _ESCAPE.sub(lambda match: _UNESCAPED.get(match[1], match[1]), text)
    return text


def read_report(text: str, *, has_trace: bool) -> Report:
    """The title is the first line, unless the text opens with code: then it is the first error."""
    text = _MARKUP.sub(" ", text)
    fenced = {number for block in markdown.find_fences(text) for number in block.lines}
    title, prose, errors = "", [], []
    code: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        line = _LONG_GAP.sub("  ", line)
        if not line.strip() or markdown.fence_opening(line) or _TRACE_LINE.match(line):
            continue
        is_first = not (title or code)
        if ERROR.search(line):
            errors.append(line)
            title = line if is_first else title
            prose.append(line)
        elif _FORM_LINE.fullmatch(line) and not (is_first and len(line.split()) > 4):
            continue
        elif number in fenced or _CODE_LINE.match(line):
            code.append(line)
        elif is_first:
            title = line
        else:
            prose.append(line)
    title = title or next(iter(errors), "")
    after_errors = [prose[at + 1] for at, line in enumerate(prose[:-1]) if line.endswith(":")]
    quoted = _QUOTED_SENTENCE.findall("\n".join(prose))
    messages = (
        as_message(line)
        for line in (title, *errors[:2], *errors[-3:], *quoted, *after_errors, *prose[:2])
    )
    chosen = [message for message in dict.fromkeys(messages) if " " in message]
    has_title = len(title.split()) > 3 and not ERROR.search(title)
    remarks = _remarks([title, *prose]) - _remarks([title])
    allowed = 0 if has_title and not has_trace else REMARK_WORDS
    is_written = bool(_HEADING.search(text)) or remarks > allowed
    del chosen[MOST_MESSAGES:]
    has_title &= remarks > 0 and not title.rstrip().endswith(":")
    return Report(title, "\n".join(prose), "\n".join(code), chosen, has_title, is_written)


def without_chatter(text: str) -> str:
    """Without the lines of a log that tell of no fault, and so lead only to the logging."""
    return _CHATTER.sub("", text)


def _remarks(lines: list[str]) -> int:
    """How many words stand in sentences. The line after an error's colon is its message."""
    sentences = [
        line.lower().split()
        for before, line in pairwise(["", *lines])
        if not ERROR.search(line) and not (before.rstrip().endswith(":") and ERROR.search(before))
    ]
    return sum(len(words) for words in sentences if len(STOP_WORDS.intersection(words)) > 1)


def as_message(line: str) -> str:
    return " ".join(line.split())[:MESSAGE_CHARS]
