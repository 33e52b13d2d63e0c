"""From text to terms: identifiers split and also kept whole, folded and stemmed, in any script."""

import re
import unicodedata
from functools import lru_cache
from hashlib import blake2b
from string import ascii_lowercase

import Stemmer

STEMMER_VERSION: str = Stemmer.version()
LONGEST_WORD = 120
"""Anything longer in ASCII is data, such as base64, and has no terms."""

_BLANKS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256)
)
# A run of capitals keeps its plural (URLs), but yields its last letter to a word (HTTPResponse).
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no space marks where a word or its stem ends.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
# Without its cache, a stemmer's call never lets go of the GIL, so threads can share it.
stem = lru_cache(1 << 15)(Stemmer.Stemmer("english", 0).stemWord)
_SPELLED = 12
_HASHED = 1 << 63
_DIGITS = bytes.maketrans(ascii_lowercase.encode(), b"123456789abcdefghijklmnopq")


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


def blank(data: bytes) -> bytes:
    """UTF-8 `data` with a space for each ASCII byte that cannot be part of a word."""
    return data.translate(_BLANKS)


def words(text: str) -> list[str]:
    """The words and identifiers of `text`, in their own letter case, without accents."""
    plain = unicodedata.normalize("NFKD", text).translate(_LETTERS)
    return unicodedata.normalize("NFC", plain).split()


def terms(text: str) -> list[str]:
    """What `text` is indexed under, in order, with repeats."""
    return [term for word in words(text) for term in _word_terms(word)]


def run_terms(run: bytes) -> list[str]:
    """As `terms`, for one of the runs that `blank` leaves."""
    return _ascii_terms(run.decode()) if run.isascii() else terms(run.decode(errors="replace"))


def identifier(name: str) -> str:
    """The one spelling that `get_user`, `getUser` and `get-user` share."""
    plain = name if name.isascii() and name.isidentifier() else "".join(words(name))
    return plain.replace("_", "").casefold()


def key_of(term: str) -> int:
    """A term as one 64-bit number, so that numpy can sort, merge and search a vocabulary.

    Up to 12 letters are spelled out in base 32, which is quick. Any other term is hashed.
    """
    data = term.encode(errors="surrogatepass")
    if len(data) <= _SPELLED and data.isalpha() and data.islower():
        return int(data.translate(_DIGITS).ljust(_SPELLED, b"0"), 32)
    return int.from_bytes(blake2b(data, digest_size=8).digest()) | _HASHED


def _word_terms(word: str) -> list[str]:
    if word.isascii():
        return _ascii_terms(word)
    spaced, *rest = _UNSPACED.split(word)
    if not rest:
        return _with_whole(_cased_parts(word))
    parts = _word_terms(spaced)
    for run, spaced in zip(rest[::2], rest[1::2], strict=True):
        parts += [run[at : at + 2] for at in range(len(run) - 1)]
        parts += _HAN.findall(run) if len(run) > 1 else [run]
        parts += _word_terms(spaced)
    return parts


def _ascii_terms(word: str) -> list[str]:
    if not 1 < len(word) <= LONGEST_WORD:
        return []
    if word.isalpha() and word.islower():
        return [stem(word)]
    if word.startswith(("0x", "0X")):
        return [word.lower()]
    return _with_whole(" ".join(_PARTS.findall(word)).lower().split())


def _cased_parts(word: str) -> list[str]:
    if not word[1:].islower():
        word = "".join(
            f" {letter}" if before.islower() and letter.isupper() else letter
            for before, letter in zip(" " + word, word, strict=False)
        )
    return word.casefold().replace("_", " ").split()


def _with_whole(parts: list[str]) -> list[str]:
    if len(parts) > 1:
        parts.append("".join(parts))
    return [stem(part) if part.isascii() else part for part in parts if len(part) > 1]


def common_start(term: str) -> str:
    """What every form of a term starts with: the stemmer makes "queri" of "query"."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term
