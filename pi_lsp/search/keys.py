"""A term as one 64-bit number, so that numpy can sort, merge and search a vocabulary.

Up to 12 letters are spelled out in base 32, which keeps their order. Any other term is hashed.
"""

from hashlib import blake2b
from string import ascii_lowercase

_SPELLED = 12
_HASHED = 1 << 63
_DIGITS = bytes.maketrans(ascii_lowercase.encode(), b"123456789abcdefghijklmnopq")


def key_of(term: str) -> int:
    data = term.encode(errors="surrogatepass")
    if len(data) <= _SPELLED and data.isalpha() and data.islower():
        return int(data.translate(_DIGITS).ljust(_SPELLED, b"0"), 32)
    return int.from_bytes(blake2b(data, digest_size=8).digest()) | _HASHED


def prefix_keys(prefix: str) -> range:
    """The keys of the spelled terms that start with `prefix`."""
    first = key_of(prefix)
    return range(0) if first & _HASHED else range(first, first + 32 ** (_SPELLED - len(prefix)))


def spell(key: int) -> str:
    """The term that a key from `prefix_keys` stands for."""
    digits = (key >> 5 * place & 31 for place in reversed(range(_SPELLED)))
    return "".join(ascii_lowercase[digit - 1] for digit in digits if digit)
