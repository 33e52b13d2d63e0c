"""The stretch of a page that best shows why it was found."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from pi_lsp.search import terms
from pi_lsp.text import one_line

_CHARS = 300
_LEAD = 80  # how far before its first term a snippet may start
_LAST_WORD = 20  # how much of its end a snippet may lose, so as to end on a whole word
_OCCURRENCES = 200  # of each term
_WORD = re.compile(r"\w{1,60}")
_LINE_END = re.compile(r"[\r\n]")
_SENTENCE_END = re.compile(r"[.!?] |[。！？]")


def best_start(text: str, start: int, weights: Mapping[str, float]) -> int | None:
    """Where, from `start` on, the most telling terms stand together. None if there are none."""
    plain = text.lower() if text.isascii() else text.translate(_PLAIN)
    occurrences = sorted(
        (at, term) for term in weights for at in _occurrences(text, plain, start, term)
    )
    best, best_at, ahead = 0.0, None, 0
    window: Counter[str] = Counter()
    for at, term in occurrences:
        while ahead < len(occurrences) and occurrences[ahead][0] < at + _CHARS - _LEAD - _LAST_WORD:
            window[occurrences[ahead][1]] += 1
            ahead += 1
        worth = sum(weight for other, weight in weights.items() if window[other])
        if worth > best:
            best, best_at = worth, at
        window[term] -= 1
    return None if best_at is None else _natural_start(text, start, best_at)


def snippet_at(text: str, start: int) -> tuple[int, str]:
    """The line on which the text from `start` begins, and a snippet of it on one line."""
    stretch = text[start : start + 4 * _CHARS]
    start += len(stretch) - len(stretch.lstrip())
    line = text.count("\n", 0, start) + text.count("\r", 0, start) - text.count("\r\n", 0, start)
    snippet = one_line(stretch)
    if len(snippet) > _CHARS:
        space = snippet.rfind(" ", _CHARS - _LAST_WORD, _CHARS)
        snippet = snippet[: space if space > 0 else _CHARS] + "…"
    return line + 1, snippet


def _occurrences(text: str, plain: str, start: int, term: str) -> Iterator[int]:
    """Tokenising a whole page is slow, so only the words that may have this stem are checked."""
    letters = (term[:-1] if len(term) > 3 and term[-1] in "ei" else term).translate(_PLAIN)
    for match in islice(re.compile(re.escape(letters)).finditer(plain, start), _OCCURRENCES):
        if not term.isascii() or term in _terms_of(_word_at(text, match.start())):
            yield match.start()


def _word_at(text: str, at: int) -> str:
    start = at
    while start > max(at - 30, 0) and text[start - 1].isalnum():
        start -= 1
    word = _WORD.match(text, start)
    return word[0] if word else ""


_terms_of = lru_cache(1024)(terms)


def _natural_start(text: str, earliest: int, at: int) -> int:
    """The start of the line that holds `at`, or else of the sentence or a word, if it is near."""
    since = max(earliest, at - _LEAD)
    if lines := [*_LINE_END.finditer(text, since, at)]:
        return lines[-1].end()
    if since == earliest:
        return since
    if sentences := [*_SENTENCE_END.finditer(text, since, at)]:
        return sentences[-1].end()
    space = text.find(" ", since, at)
    return space + 1 if space >= 0 else since


class _Plain(dict[int, str]):
    """A `str.translate` table to lower case without accents, one character for one."""

    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFKD", chr(code))[0] if code < 0x3000 else chr(code)
        self[code] = unicodedata.normalize("NFKC", base).casefold()[0]
        return self[code]


_PLAIN = _Plain()
