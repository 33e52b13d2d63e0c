"""Reading version numbers and ranges, as far as choosing documentation needs."""

import re
from collections.abc import Iterable

# Only this shape is taken from a manifest, so a repository cannot put its prose in a prompt.
_VERSION = r"\d{1,10}(?:\.\d{1,10}){0,3}(?:[-+.]?[A-Za-z0-9][A-Za-z0-9.+-]{0,49})?"
_BOUND = re.compile(rf"(===?|~=|>=?|[=^~]|)\s*[vV]?({_VERSION})(\.\*)?")
_NUMBERS = re.compile(r"(?:^|[@/_-])[vV]?(\d{1,10}(?:[._]\d{1,10})*)")


def version_in(text: object) -> str | None:
    """`text` as one version, without its `v`."""
    match = re.fullmatch(rf"[vV]?({_VERSION})", text.strip()) if isinstance(text, str) else None
    return match[1] if match else None


def pinned_by(spec: object, *, bare_is_exact: bool = True) -> tuple[str | None, bool]:
    """The lowest version that `spec` allows, and whether it is the only one.

    A range pins nothing if it reaches past the releases that are compatible with its lowest.
    """
    if not isinstance(spec, str) or "||" in spec or " - " in spec:
        return None, False
    for clause in spec.split(","):
        if bound := _BOUND.match(clause.strip()):
            operator, written, star = bound.groups()
            version = re.sub(r"(\.[xX])+$|\.$", "", written)
            if operator.startswith(">") and not _has_near_ceiling(spec, version):
                continue
            if operator == "~=" and re.fullmatch(r"0\.\d+", version):
                continue
            alone = not star and version == written
            return version, alone and (operator.startswith("=") or (bare_is_exact and not operator))
    return None, False


def _has_near_ceiling(spec: str, floor: str) -> bool:
    major, minor, *_ = _padded(floor)
    ceiling = re.search(r"<=?\s*+(\d[\d.]*)", spec)
    next_series = (major + 1, 0, 0, 0) if major else (0, minor + 1, 0, 0)
    return ceiling is not None and _padded(ceiling[1]) <= next_series


def numbers(version: str) -> tuple[int, ...]:
    """Also of a tag, such as `v1.2.3`, `v1_2_3`, `tokio-1.2.3` or `pkg@1.2.3`."""
    match = _NUMBERS.search(version)
    return tuple(map(int, re.split("[._]", match[1]))) if match else ()


def compatible(one: str, other: str) -> bool:
    """Whether they share a major version; before 1.0, a minor one too."""
    first, second = numbers(one), numbers(other)
    width = min(2 if first[:1] == (0,) else 1, len(first), len(second))
    return width > 0 and first[:width] == second[:width]


def same(tag: str, version: str) -> bool:
    """Whether a tag names this very version, trailing zeros apart."""
    return _padded(tag) == _padded(version) and _suffix(tag) == _suffix(version)


def nearest(version: str, tags: Iterable[str]) -> str | None:
    """The tag for `version`; else the closest compatible one, releases first."""
    wanted = _padded(version)

    def distance(tag: str) -> tuple[object, ...]:
        gaps = [abs(a - b) for a, b in zip(_padded(tag), wanted, strict=True)]
        return not same(tag, version), gaps[1], bool(_suffix(tag)), gaps

    return min((tag for tag in tags if compatible(version, tag)), key=distance, default=None)


def _padded(version: str) -> tuple[int, ...]:
    return (*numbers(version), 0, 0, 0, 0)[:4]


def _suffix(version: str) -> str:
    match = _NUMBERS.search(version)
    rest = version[match.end() :] if match else version
    return re.sub(r"[\W_]", "", rest.partition("+")[0]).lower()
