"""What counts as a line's form, which is forgiven, and what as its content, which is not."""

import re
import unicodedata

_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f"
BLANKS = " \t" + _SPACES

_LOOK_ALIKES = {
    **dict.fromkeys(map(ord, "‘’‚‛"), "'"),
    **dict.fromkeys(map(ord, "“”„‟"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–—―−"), "-"),
    **dict.fromkeys(map(ord, _SPACES), " "),
}

_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OPERATORS = "-+*/%=<>!&|^"
_NEEDLESS_SPACE = re.compile(
    rf"(?<![\w{re.escape(_OPERATORS)}]) |(?<=\w) (?!\w)"
    rf"|(?<=[{re.escape(_OPERATORS)}]) (?![{re.escape(_OPERATORS)}])"
)
_RUN_OF_BLANKS = re.compile(r"[ \t]+")

# An apostrophe inside a word opens no string, unless that word is a prefix such as r or f.
_OPENING = re.compile(
    r"""```+|"{3}|'{3}|["`]|(?:(?<!\w)|(?<=\b[rbfuRBFUL])|(?<=\b[rbf][rbf]))'|\\."""
)
_LONG_QUOTES = ('"""', "'''", "`")
_CLOSING = {
    quote: re.compile(rf"(?:\\.|(?!{quote})[^\\])*+{quote}") for quote in ('"', "'", *_LONG_QUOTES)
}
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--)\s|^\s*/?\*")
_DEFINITION = re.compile(
    r"\s*(?:\w+ ){0,4}?(?:(?:def|class|module|func|fn|function|struct)(?: \([^()]*\))?"
    r"|(?:public|private|protected|static) [\w<>\[\], ?]{0,100}?(?= \w+\()) (?:\w+[.:])*(\w+)"
)


def fold(text: str) -> str:
    """`text` decomposed, with plain quotes, dashes and spaces."""
    return text if text.isascii() else unicodedata.normalize("NFD", text).translate(_LOOK_ALIKES)


def skeleton(text: str) -> str:
    """Folded and without blanks. Texts that match have equal skeletons; the reverse may fail."""
    return fold(text).replace(" ", "").replace("\t", "")


def indent_of(line: str) -> str:
    return fold(line[: len(line) - len(line.lstrip(BLANKS))])


def margin(line: str) -> str:
    """Its indentation as it is written. A blank line has none."""
    code = line.lstrip()
    return line[: len(line) - len(code)] if code else ""


def depth_of(line: str) -> int:
    """The width of its indentation."""
    return len(margin(line).expandtabs())


def is_blank(line: str) -> bool:
    return not line.strip(BLANKS)


def open_brackets(text: str, kinds: str = "([{") -> int:
    """How many more brackets of those kinds it opens than it closes."""
    return sum(text.count(kind) - text.count(_CLOSING_BRACKETS[kind]) for kind in kinds)


def defined_name(line: str) -> str:
    """What the line begins to define, where a keyword shows that in any usual language; or ""."""
    match = _DEFINITION.match(line)
    return match[1] if match else ""


def content(line: str, quote: str, freely_spaced: bool) -> list[str]:
    """What must agree between two lines, given the `quote` that is open where they begin."""
    pieces = _split_strings(fold(line).lstrip(" \t"), quote)
    if len(pieces) % 2:
        pieces[-1] = pieces[-1].rstrip(" \t")
    for n in range(0, len(pieces), 2):
        pieces[n] = _RUN_OF_BLANKS.sub(" ", pieces[n])
        if freely_spaced:
            pieces[n] = _NEEDLESS_SPACE.sub("", pieces[n])
    return pieces


def splits_token(line: str, column: int) -> bool:
    """Whether `column` lies inside a word, a number or an operator."""
    if not 0 < column < len(line):
        return False
    before, after = line[column - 1], line[column]
    return (
        (_in_word(before) and _in_word(after))
        or (before in _OPERATORS and after in _OPERATORS and before + after != "><")
        or unicodedata.combining(after) != 0
        or (before.isdigit() and after == "." and line[column + 1 : column + 2].isdigit())
        or (after.isdigit() and before == "." and line[column - 2 : column - 1].isdigit())
    )


def _in_word(character: str) -> bool:
    """Scripts without letter case mostly run their words together, so any cut in them is fair."""
    return character == "_" or character.isdigit() or character.lower() != character.upper()


def _split_strings(line: str, quote: str) -> list[str]:
    """Code and strings in turn, code first. `quote` closes what is open where the line begins."""
    pieces, start, position = [""] if quote else [], 0, 0
    while True:
        if quote:
            closing = _CLOSING[quote].match(line, position) if quote in _CLOSING else None
            if not closing:
                goes_on = quote in _LONG_QUOTES and not _COMMENT.search(pieces[-1])
                return [*pieces, line[start:] if goes_on else line[start:].rstrip(" \t")]
            pieces.append(line[start : closing.end()])
            start = position = closing.end()
        opening = _OPENING.search(line, position)
        if not opening:
            return [*pieces, line[start:]]
        position = opening.end()
        quote = opening[0] if opening[0] in _CLOSING else ""
        if quote:
            pieces.append(line[start : opening.start()])
            start = opening.start()
