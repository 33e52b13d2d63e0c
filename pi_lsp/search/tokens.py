"""From text to terms: identifiers split and also kept whole, folded and stemmed, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

import Stemmer

STEMMER_VERSION: str = Stemmer.version()
LONGEST_WORD = 120
"""Anything longer in ASCII is data, such as base64, and has no terms."""

BLANKS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256)
)
"""A `bytes.translate` table that blanks whatever ASCII has besides letters, digits and `_`."""
# A run of capitals keeps its plural (URLs), but yields its last letter to a word (HTTPResponse).
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_UNCASED_PARTS = re.compile(r"[a-z]{2,}|[0-9]{2,}")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no space marks where a word or its stem ends.
# Each takes milliseconds to compile, so that is left to the first word that needs it.
_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
_HAN = "[\u3400-\u9fff\U00020000-\U0003ffff]"
# Without its cache, a stemmer's call never lets go of the GIL, so threads can share it.
_stem_english = Stemmer.Stemmer("english", 0).stemWord
_PRIME = 0x9E3779B97F4A7C55
_REMEMBERED_WORDS = 1 << 17

_Word = TypeVar("_Word", bytes, str)


class _Memo(dict[_Word, bytes]):
    """A function's results. A hit costs a fraction of what it does in `lru_cache`."""

    def __init__(self, function: Callable[[_Word], bytes]) -> None:
        self._function: Callable[[_Word], bytes] = function

    def __missing__(self, word: _Word) -> bytes:
        self[word] = result = self._function(word)
        return result


class _Letters(dict[int, str]):
    """A `str.translate` table that blanks all but letters, digits and marks, and drops accents."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if "\u0300" <= character <= "\u036f":
            self[code] = ""
        elif character == "_" or unicodedata.category(character)[0] in "LMN":
            self[code] = character
        else:
            self[code] = " "
        return self[code]


_LETTERS = _Letters()


def words(text: str) -> list[str]:
    """The words and identifiers of `text`, in their own letter case, without accents."""
    if text.isascii():
        return text.encode().translate(BLANKS).decode().split()
    plain = unicodedata.normalize("NFKD", text).translate(_LETTERS)
    return unicodedata.normalize("NFC", plain).split()


def terms(text: str) -> list[str]:
    """What `text` is indexed under, in order, with repeats."""
    return [_stem(part) for word in words(text) for part in _word_parts(word)]


def term_keys(text: bytes) -> bytes:
    """The keys of the `terms` of UTF-8 `text`, each as 8 little-endian bytes."""
    return b"".join(keys_of_runs(text.translate(BLANKS).split()))


def keys_of_runs(runs: Iterable[bytes]) -> list[bytes]:
    """The `term_keys` of each run of bytes that `BLANKS` leaves."""
    return list(map(_RUN_KEYS.__getitem__, runs))


def forget_words(beyond: int = _REMEMBERED_WORDS) -> None:
    """Empty the caches that speed up `term_keys`, if they hold more words than that."""
    if len(_RUN_KEYS) > beyond:
        _RUN_KEYS.clear()
        _PART_KEYS.clear()


def identifier(name: str) -> str:
    """The one spelling that `get_user`, `getUser` and `get-user` share."""
    plain = name if name.isascii() and name.isidentifier() else "".join(words(name))
    return plain.replace("_", "").casefold()


def key_of(term: str) -> int:
    """A term as one 64-bit number, so that numpy can sort, merge and search a vocabulary."""
    return int.from_bytes(term.encode(errors="surrogatepass")) % _PRIME


def _run_keys(run: bytes) -> bytes:
    if run.isascii():
        parts = _ascii_parts(run.decode())
    else:
        parts = [part for word in words(run.decode(errors="replace")) for part in _word_parts(word)]
    whole = _part_key(parts.pop()) if parts else b""  # which is seldom met again as a part
    return b"".join(map(_PART_KEYS.__getitem__, parts)) + whole if parts else whole


def _part_key(part: str) -> bytes:
    return key_of(_stem(part)).to_bytes(8, "little")


_RUN_KEYS = _Memo(_run_keys)
_PART_KEYS = _Memo(_part_key)


def _stem(part: str) -> str:
    return _stem_english(part) if part.isascii() and not part.startswith("0x") else part


def _word_parts(word: str) -> list[str]:
    if word.isascii():
        return _ascii_parts(word)
    spaced, *rest = re.split(_UNSPACED, word)
    if not rest:
        return _with_whole(_cased_parts(word))
    parts = _word_parts(spaced)
    for run, spaced in zip(rest[::2], rest[1::2], strict=True):
        parts += [run[at : at + 2] for at in range(len(run) - 1)]
        parts += re.findall(_HAN, run) if len(run) > 1 else [run]
        parts += _word_parts(spaced)
    return parts


def _ascii_parts(word: str) -> list[str]:
    lower = word.lower()
    whole = lower.replace("_", "")
    if len(whole) < 2 or len(word) > LONGEST_WORD:
        return []
    if lower.startswith("0x"):
        return [lower]
    if word != lower and not word.isupper():
        return _with_whole(" ".join(_PARTS.findall(word)).lower().split())
    if lower.isalpha() or (parts := _UNCASED_PARTS.findall(lower)) == [whole]:
        return [whole]
    return [*parts, whole]


def _cased_parts(word: str) -> list[str]:
    if word[1:] != word[1:].lower():
        word = "".join(
            f" {letter}" if before.islower() and letter.isupper() else letter
            for before, letter in zip(" " + word, word, strict=False)
        )
    return word.casefold().replace("_", " ").split()


def _with_whole(parts: list[str]) -> list[str]:
    if len(parts) > 1:
        parts.append("".join(parts))
    return [part for part in parts if len(part) > 1]


def common_start(term: str) -> str:
    """What every form of a term starts with: the stemmer makes "queri" of "query"."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term
