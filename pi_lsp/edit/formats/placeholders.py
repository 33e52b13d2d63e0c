"""Lines by which a model says that it left code out, such as `// ... existing code ...`."""

import re

_LONGEST = 200
_DOTS = r"(?:\.\.\.+|…|\. \. \.)"
_COMMENT = re.compile(
    r"""(?:\{?/\*+|\{\#|\#+|//+|--+|<!--|;+|%+|\(\*|\*|")\s*
        (?P<words>.*?)\s*(?:\*+/\}?|\#\}|-->|\*\))?""",
    re.VERBOSE,
)
_CODE = (
    r"(?:code|functions?|methods?|class(?:es)?|file|implementations?|logic|body|contents?|imports?"
    r"|lines|tests?|cases|fields|properties|props|styles|routes|config(?:uration)?|components?"
    r"|definitions|declarations|script|module|jsx|markup|html|handlers|members|attributes|steps)"
)
_SOME = r"(?:[\w.`'()/,-]+ ){0,5}?"
_SAME = (
    r"(?:(?:remains?|stays?|is|are|kept|left) (?:exactly )?(?:the same|as[ -]is|as before|intact)"
    r"|(?:(?:remains?|stays?|is|are|kept|left) )?(?:unchanged|unmodified)|as before"
    r"|omitted(?: for brevity)?|for brevity)"
)
_SAYS_OMITTED = re.compile(
    rf"(?:keep|leave) (?:the |all |your )*(?:existing|rest of|original) {_SOME}{_CODE}\b.{{0,40}}"
    rf"|(?:the )?(?:rest|remainder) of {_SOME}{_CODE}(?: (?:goes )?here| continues| follows)?"
    rf"|(?:the |all |your )*(?:existing|unchanged|remaining|previous|original) {_SOME}{_CODE}"
    r"(?: (?:goes )?here| above| below| continues)"
    rf"|(?:your )?(?:existing|unchanged) {_CODE}|(?:remaining|previous|other) code"
    rf"|{_SOME}(?:{_CODE}|rest|everything else) {_SOME}{_SAME}"
    rf"|{_SOME}(?:`?\w+\(\)`?|constructor) {_SAME}"
    r"|unchanged|same as before|no changes?(?: here| below| above)?|omitted for brevity",
    re.IGNORECASE,
)
_HINTS_OMITTED = re.compile(
    rf"\b(?:existing|rest|remaining|remainder|previous|other|more|same|unchanged|omitted|keep"
    rf"|snip|etc|continues?|original|{_CODE})\b",
    re.IGNORECASE,
)
_LEADING_DOTS = re.compile(rf"[(\[<]?{_DOTS}")
_TRAILING_DOTS = re.compile(rf"{_DOTS}[)\]>]?$")
_INLINE = re.compile(rf"(?P<braces>\{{ ?{_DOTS} ?\}})|/\*.*?\*/|(?<=\s)(?:#|//|--) .*")
_ONLY_DOTS = re.compile(rf"[(\[]?{_DOTS}[)\]]?")


def is_ellipsis(line: str) -> bool:
    """Only dots. In Python that may be code, so the lines around must say which it is."""
    return _ONLY_DOTS.fullmatch(line.strip()) is not None


def is_placeholder(line: str) -> bool:
    """A comment, or words between dots, that stand for lines. A bare `...` or a spread is none."""
    line = line.strip()
    if len(line) > _LONGEST or is_ellipsis(line):
        return False
    comment = _COMMENT.fullmatch(line)
    words = comment["words"] if comment else line
    leading, trailing = _LEADING_DOTS.match(words), _TRAILING_DOTS.search(words)
    if not comment and not (leading and words[leading.end() :].startswith(" ")):
        return False
    if leading and (trailing or _HINTS_OMITTED.search(words)):
        return True
    plain = re.sub(_DOTS, "", words).strip(" ()[]<>.:")
    if trailing and _HINTS_OMITTED.match(plain) and len(plain.split()) <= 6:
        return True
    return _SAYS_OMITTED.fullmatch(plain) is not None


def inline_placeholder(line: str) -> str | None:
    """One that shares its line with code, as in `f(a)  # ... rest unchanged` or `f() { ... }`."""
    match = _INLINE.search(line.strip()[:_LONGEST])
    before = match.string[: match.start()] if match else ""
    if not match or _COMMENT.fullmatch(before) or any(before.count(quote) % 2 for quote in "\"'`"):
        return None
    # After code, a word or two such as `# unchanged` speak of that line itself.
    says_more = re.search(_DOTS, match[0]) or re.search(_CODE, match[0], re.IGNORECASE)
    return match[0] if match["braces"] or (says_more and is_placeholder(match[0])) else None
