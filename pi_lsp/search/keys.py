"""A term as one 64-bit number, so that numpy can sort, merge and search a vocabulary.

Up to 12 letters are spelled out in base 32, which is quick. Any other term is hashed.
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
