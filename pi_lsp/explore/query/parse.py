"""Reading a question: what it wants, what it names, and where it looks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pi_lsp.explore.hits import Intent
from pi_lsp.explore.query import vocabulary
from pi_lsp.explore.roles import Role, is_known_suffix
from pi_lsp.search import words

MAX_WORDS = 32
"""A pasted traceback or paragraph is searched for by its first words, names before prose."""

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
    intent: Intent
    entities: list[str]
    """Quoted text, identifiers and the longer plain words, as the question spells them."""
    words: list[str]
    """What to search for, in the question's order."""
    names: list[tuple[str, ...]]
    """What is written as code, split at its qualifiers: `Queue.push` is ("Queue", "push")."""
    identifiers: frozenset[str]
    """The words of those names."""
    is_only_a_name: bool
    """Whether it asks for one name and nothing else."""
    phrases: list[str]
    """Quoted text of several words."""
    paths: list[str]
    """Scope hints and what may be file names: `src/auth`, `views.py`."""
    patterns: list[str]
    """File patterns: `*.py`, `src/**/*.ts`."""
    subject: str | None
    """The X of "who uses X"."""
    asks_for: tuple[Role, ...]
    hints_at: tuple[Role, ...]
    """Roles whose words appear, but may as well be the code's subject: "the test runner"."""
    is_edit: bool
    """Whether it reads like a commit's subject."""


def parse_query(query: str) -> ParsedQuery:
    text = " ".join(_URL.sub(" ", query).split()) or query
    quoted = [match[match.lastindex or 0].strip() for match in _QUOTED.finditer(text)]
    tokens = _TOKEN.findall(_CONTRACTION.sub("", text))
    patterns = [token for token in tokens if _PATTERN.search(token)]
    tokens = [token.strip("*") for token in tokens if token not in patterns and token.strip("*")]
    spelled = _unique(_code_tokens(tokens, quoted))[:MAX_WORDS]
    names = [tuple(words(name)) for name in spelled if not _is_file_name(name) and words(name)]
    identifiers = frozenset(word for name in names for word in name)
    prose = " ".join(token.lower() for token in tokens if token.replace("-", "").isalnum())
    asks_for = _roles(vocabulary.ASKS_FOR, prose)
    subject = _subject(text)
    searched = _search_words(tokens, identifiers, asks_for)
    plain = [word for word in searched if len(word) >= 4 and word not in identifiers]
    intent = _intent([token.lower() for token in tokens if token not in spelled], subject)
    return ParsedQuery(
        intent=intent,
        entities=_unique([*filter(None, quoted), *spelled, *plain])[:MAX_WORDS],
        words=searched,
        names=names,
        identifiers=identifiers,
        is_only_a_name=len(names) == 1
        and identifiers.issuperset(searched)
        and (len(tokens) == 1 or not asks_for),
        phrases=[phrase for phrase in quoted if " " in phrase][:MAX_WORDS],
        paths=_unique([_as_path(token) for token in tokens if _is_path(token)])[:MAX_WORDS],
        patterns=patterns[:MAX_WORDS],
        subject=subject,
        asks_for=asks_for,
        hints_at=tuple(role for role in _roles(vocabulary.HINTS_AT, prose) if role not in asks_for),
        is_edit=intent == "change" or prose.partition(" ")[0] in vocabulary.IMPERATIVES,
    )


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
    return re.sub(r"(?::\d+)+$", "", token).replace("\\", "/").strip("/")


def _unique(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))
