"""Reading a question or a paste: what it wants, what it names, and where it looks."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from pi_lsp.explore.hits import Intent
from pi_lsp.explore.query import vocabulary
from pi_lsp.explore.query.reports import (
    ERROR,
    MESSAGE_CHARS,
    Report,
    as_message,
    as_printed,
    read_report,
    without_chatter,
)
from pi_lsp.explore.query.traces import Frame, Trace, read_trace
from pi_lsp.explore.roles import Role, is_known_suffix
from pi_lsp.search import words
from pi_lsp.text import one_line

MAX_WORDS = 32
MAX_PASTED_WORDS = 120
MAX_PASTED_NAMES = 48
QUESTION_WORDS = 40
QUESTION_LINES = 3
"""A text with more words or lines than this is a paste."""
PROSE_EMPHASIS = 0.3
CODE_EMPHASIS = 0.18
"""What a paste's words count for, beside those of its title."""
MOST_REPEATS = 6

_Key = TypeVar("_Key")

_TOKEN_CHARS = 500
_LINKED_FILE = re.compile(r"/blob/[^/\s]+/([^\s#)]+)")
_CALLED = re.compile(r"\b(\w+)\(")
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,10}://\S+")
_QUOTED = re.compile(r"`([^`\n]+)`|[\"“]([^\"“”\n]+)[\"”]|(?<!\w)'([^'\n]+)'(?!\w)")
_CONTRACTION = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b")
_LETTER = r"[\w*\u0300-\u1fff]"  # with the marks that many scripts build their words from
_TOKEN = re.compile(rf"(?:(?<!\w)\.)?{_LETTER}+(?:(?:->|[-./\\:#]){{1,4}}{_LETTER}+)*(?:/|\(\))?")
_IDENTIFIER = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w(?:::|->|[.:#])[^\W\d]\w|\(\)$")
_METHOD_LIKE = ("cfg", "conf", "css", "html", "inc", "json", "less", "mod", "sql", "xml")
_PATTERN = re.compile(r"\*\.\w|\*/|/\*|\w\*\.|\.\*$")


@dataclass(frozen=True)
class ParsedQuery:
    """A question, or a paste such as a bug report. A question is all title."""

    title: str
    words: dict[str, float]
    """What to search for, in order, each with its emphasis: 1 or more in the title."""
    names: dict[tuple[str, ...], float]
    """What is written as code, split at its qualifiers: `Queue.push` is ("Queue", "push")."""
    paths: list[str]
    """Scope hints and what may be file names: `src/auth`, `views.py`."""
    frames: list[Frame]
    """Of a stack trace, the innermost first."""
    locations: list[Frame]
    """Each other `path:line`."""
    messages: list[str]
    """What a program may have printed."""
    entities: list[str]
    """Quoted text, identifiers and the longer plain words, as the question spells them."""
    intent: Intent
    is_paste: bool = False
    is_output: bool = False
    """Whether it is a program's output and little else: an error message, or a trace."""
    is_report: bool = False
    """Whether a person has written it up, or at least given it a title."""
    is_edit: bool = False
    """Whether it reads like a commit's subject."""
    is_only_a_name: bool = False
    wordiness: float = 0.0
    """From 0 for keywords to 1 for a spoken sentence."""
    phrases: Sequence[str] = ()
    """Quoted text of several words."""
    patterns: Sequence[str] = ()
    """File patterns: `*.py`, `src/**/*.ts`."""
    subject: str | None = None
    """The X of "who uses X"."""
    asks_for: tuple[Role, ...] = ()
    hints_at: tuple[Role, ...] = ()
    """Roles whose words appear, but may as well be the code's subject: "the test runner"."""

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """The words of the names."""
        return frozenset(word for name in self.names for word in name)


def parse_query(query: str) -> ParsedQuery:
    text = as_printed(query)
    trace = read_trace(text)
    if trace.frames or len(text.split()) > QUESTION_WORDS or text.count("\n") >= QUESTION_LINES:
        report = read_report(trace.rest, has_trace=bool(trace.frames))
        if report.is_written and (shorter := without_chatter(text)) != text:
            return parse_query(shorter)
        return _parse_paste(trace, report)
    return _parse_question(text, trace.locations)


def _parse_question(query: str, locations: list[Frame]) -> ParsedQuery:
    text = one_line(_URL.sub(" ", query)) or query
    is_output = bool(ERROR.search(text)) and not vocabulary.OPENS_QUESTION.match(text)
    quoted = _quoted(text)
    tokens = _tokens(text)
    patterns = [token for token in tokens if _PATTERN.search(token) and not is_output]
    tokens = [token.strip("*") for token in tokens if token not in patterns and token.strip("*")]
    spelled = _unique(_code_tokens(tokens, quoted))[:MAX_WORDS]
    names = _names(spelled)
    identifiers = frozenset(word for name in names for word in name)
    prose = [token.lower() for token in tokens if token.replace("-", "").isalnum()]
    cues = "" if is_output else " ".join(prose)
    wordiness = 0.0 if is_output else _wordiness(prose)
    cued = _roles(vocabulary.ASKS_FOR, cues)
    asks_for = _roles(vocabulary.PLAINLY_ASKS_FOR, cues) if wordiness >= 0.5 else cued
    if Role.TEST in asks_for and vocabulary.ASKS_FOR[Role.TEST].match(cues):
        asks_for = (Role.TEST,)  # "tests for the examples"
    subject = None if is_output else _subject(text)
    searched = _search_words(tokens, identifiers, asks_for)
    plain = [word for word in searched if len(word) >= 4 and word not in identifiers]
    intent = _intent([token.lower() for token in tokens if token not in spelled], subject)
    is_edit = intent == "change" or cues.partition(" ")[0] in vocabulary.IMPERATIVES
    if not (is_edit or is_output):  # a long question is a sentence, however few stop words it has
        wordiness = max(wordiness, min((len(text.split()) - 8) / 3, 1.0))
    may_be_message = " " in text and not vocabulary.OPENS_QUESTION.match(text)
    return ParsedQuery(
        title=text,
        words=dict.fromkeys(searched, 1.0),
        names=dict.fromkeys(names, 1.0),
        paths=_paths(tokens),
        frames=[],
        locations=locations,
        messages=[as_message(query)] if may_be_message else [q for q in quoted if " " in q],
        entities=_unique([*filter(None, quoted), *spelled, *plain])[:MAX_WORDS],
        intent=intent,
        is_output=is_output,
        is_edit=is_edit and not is_output,
        is_only_a_name=len(names) == 1
        and identifiers.issuperset(searched)
        and (len(tokens) == 1 or not asks_for),
        wordiness=wordiness,
        phrases=[phrase for phrase in quoted if " " in phrase and not is_output][:MAX_WORDS],
        patterns=patterns[:MAX_WORDS],
        subject=subject,
        asks_for=asks_for,
        hints_at=tuple(
            role
            for role in dict.fromkeys([*cued, *_roles(vocabulary.HINTS_AT, cues)])
            if role not in asks_for
        ),
    )


def _parse_paste(trace: Trace, report: Report) -> ParsedQuery:
    """It asks for no role: a stray "example" or "tested" stands in half of all bug reports."""
    linked = _LINKED_FILE.findall(trace.rest)
    functions = " ".join(f"{frame.function[-1]}()" for frame in trace.frames[:3] if frame.function)
    sections = (
        (report.title, 1.0),
        (report.prose, PROSE_EMPHASIS),
        (f"{functions}\n{report.code}", CODE_EMPHASIS),
    )
    searched: defaultdict[str, float] = defaultdict(float)
    names: defaultdict[tuple[str, ...], float] = defaultdict(float)
    paths, spelled = [], []
    for section, emphasis in sections:
        text = _URL.sub(" ", section)
        tokens = [token.strip("*") for token in _tokens(text) if token.strip("*")]
        marked = {*_quoted(text), *_CALLED.findall(text)}
        code = [t for t in tokens if "/" not in t and (t in marked or _IDENTIFIER.search(t))]
        if section is report.title:
            code += _code_tokens(tokens, [])
        for name in _names(_unique(code)):
            names[name] += emphasis
        said = Counter(w for w in words(" ".join(tokens)) if w.lower() not in vocabulary.STOP_WORDS)
        for word, count in said.items():
            searched[word] += emphasis * min(count, MOST_REPEATS) ** 0.5
        paths += _paths(tokens)
        spelled += code
    is_output = bool(trace.frames or ERROR.search(report.title)) and not report.is_written
    return ParsedQuery(
        title=one_line(report.title or report.prose or report.code)[:MESSAGE_CHARS],
        words=_strongest(searched, MAX_PASTED_WORDS, {word for name in names for word in name}),
        names=_strongest(names, MAX_PASTED_NAMES),
        paths=_unique([*linked, *paths])[:MAX_PASTED_NAMES],
        frames=trace.frames,
        locations=trace.locations,
        messages=report.messages,
        entities=_unique(spelled)[:MAX_WORDS],
        intent=_intent(report.title.lower().split(), None),
        is_paste=True,
        is_output=is_output,
        is_report=report.has_title or not is_output,
    )


def _strongest(
    emphases: Mapping[_Key, float], count: int, favoured: Collection[_Key] = ()
) -> dict[_Key, float]:
    """In their order. The `favoured` count double."""
    chosen = set(
        sorted(emphases, key=lambda key: -emphases[key] * (2 if key in favoured else 1))[:count]
    )
    return {key: emphasis for key, emphasis in emphases.items() if key in chosen}


def _quoted(text: str) -> list[str]:
    return [match[match.lastindex or 0].strip() for match in _QUOTED.finditer(text)]


def _tokens(text: str) -> list[str]:
    return [t for t in _TOKEN.findall(_CONTRACTION.sub("", text)) if len(t) <= _TOKEN_CHARS]


def _names(spelled: list[str]) -> list[tuple[str, ...]]:
    names = (tuple(words(name)) for name in spelled if not _is_file_name(name))
    return list(dict.fromkeys(filter(None, names)))


def _paths(tokens: list[str]) -> list[str]:
    return _unique([_as_path(token) for token in tokens if _is_path(token)])[:MAX_WORDS]


def _wordiness(prose: list[str]) -> float:
    """Keywords and headlines have three stop words at most, and a spoken sentence five or more."""
    stop_words = sum(word in vocabulary.STOP_WORDS for word in prose)
    return min(max(stop_words - 3, 0), 2, max(len(prose) - 8, 0)) / 2


def _code_tokens(tokens: list[str], quoted: list[str]) -> list[str]:
    """The tokens that are code by their form or their place. A lone word is taken for a name."""
    content = [token for token in tokens if token.lower() not in vocabulary.STOP_WORDS]
    if len(content) == 2 and content[1].lower() in vocabulary.SYMBOL_WORDS:
        del content[1]
    headline = len(content) > 2 and all(token[0].isupper() for token in content)
    return [
        token.removesuffix("()")
        for place, token in enumerate(tokens)
        if "/" not in token
        and (
            [token] in (tokens, content)
            or token in quoted
            or _IDENTIFIER.search(token)
            or (place and token.istitle() and len(token) > 2 and not headline)
        )
    ]


def _search_words(
    tokens: list[str], identifiers: frozenset[str], asks_for: tuple[Role, ...]
) -> list[str]:
    """Without the words that say what kind of answer is wanted, unless they are all there is."""
    said = words(" ".join(t.rpartition(".")[0] or t if _is_file_name(t) else t for t in tokens))
    kept = [w for w in said if w in identifiers or w.lower() not in vocabulary.STOP_WORDS] or said
    if len(kept) > 1 and kept[0].lower() in vocabulary.EMPTY_VERBS and kept[0] not in identifiers:
        del kept[0]
    plain = [word for word in kept if word not in identifiers]
    if vocabulary.SYMBOL_WORDS.issuperset(map(str.lower, plain)):
        kept = [word for word in kept if word in identifiers] or kept
    elif Role.TEST in asks_for:
        kept = [
            w for w in kept if w in identifiers or w.lower() not in vocabulary.TEST_WORDS
        ] or kept
    kept = _unique(kept)
    chosen = set(sorted(kept, key=lambda word: word not in identifiers)[:MAX_WORDS])
    return [word for word in kept if word in chosen]


def _roles(cues: Mapping[Role, re.Pattern[str]], prose: str) -> tuple[Role, ...]:
    return tuple(role for role, cue in cues.items() if cue.search(prose))


def _subject(text: str) -> str | None:
    matches = (pattern.search(text.rstrip("?.! ")) for pattern in vocabulary.ASKS_FOR_USERS)
    return next((match[1] for match in matches if match), None)


def _intent(prose: list[str], subject: str | None) -> Intent:
    """In "who calls update", the last word is the subject and asks for no change."""
    said = set(prose).difference((subject or "").lower().split())
    if said & vocabulary.CHANGE_WORDS:
        return "change"
    if subject or said & vocabulary.USE_WORDS or "how does" in " ".join(prose):
        return "use"
    return "arch" if said & vocabulary.ARCH_WORDS else "define"


def _is_file_name(token: str) -> bool:
    """Beyond doubt: `response.json` may as well be a method."""
    _, dot, suffix = _as_path(token).rpartition(".")
    is_suffix = is_known_suffix(suffix) and (suffix not in _METHOD_LIKE or "/" in token)
    return bool(dot) and (is_suffix or token.startswith("."))


def _is_path(token: str) -> bool:
    return "/" in token or "\\" in token or "." in token


def _as_path(token: str) -> str:
    return re.sub(r"(?::\d+)+(?:-\d+)?$", "", token).replace("\\", "/").strip("/")


def _unique(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))
