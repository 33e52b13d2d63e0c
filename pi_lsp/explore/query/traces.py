"""Finding the frames of a stack trace, and any other `path:line`, in a text."""

import re
from typing import NamedTuple

from pi_lsp.text import find_locations

MOST_FRAMES = 200

# A path starts after a space or a bracket, so that no pattern is tried at every character of one.
_PATH = r"(?<![^\s(<\['\"`@])(?P<path>[^\s()<>'\"`]{1,400}?\.\w{1,6})"
_PLACE = rf"{_PATH}(?:\?[\w=&]{{1,80}})?:(?P<line>\d{{1,7}})(?::\d+)?"
_SPACED_FOLDERS = r"(?:(?:/|\w:\\)[^\n:]{1,200}[ )])??"
_NAME = r"(?P<function>[^\s(]{1,300})"

_OUTERMOST_FIRST = [
    # Python, then Django's debug page, IPython in two versions, Rich, and pytest
    r"File \"(?P<path>[^\"\n]{1,400})\", line (?P<line>\d{1,7})(?:,? in (?P<function>\S+))?"
    r"(?:(?=\n[ \t]+(?!File )(?P<source>\S.*)))?",
    r"File \"(?P<path>[^\"\n]{1,400})\" in (?P<function>\S+)\s+(?P<line>\d{1,7})\.",
    rf"File {_PLACE}, in {_NAME}",
    rf"{_PATH} in {_NAME}\(.*(?:\n.*){{0,6}}?\n-+> *(?P<line>\d{{1,7}})(?= +(?P<source>.*))",
    rf"│ {_PLACE} in {_NAME}",
    rf"{_PLACE}: in (?!function|method|local|upvalue|field|main chunk|metamethod){_NAME}",
    r"^(?P<path>\S{1,400}\.py):(?P<line>\d{1,7}): ?(?:[A-Z]\w+)?$",
]
_INNERMOST_FIRST = [
    # Java and its kin, whose package gives the folder
    r"\bat (?:[\w.@-]*/){0,2}(?P<function>[\w$.<>-]{1,400}) ?"
    r"\((?:(?P<file>[\w$]+\.\w+)(?::(?P<line>\d{1,7}))?|(?:Unknown Source|SourceFile)(?::\d+)?"
    r"|Native Method)\)",
    # Go, then Rust with and without its sources
    r"(?<!\S)(?P<function>[^\s(]{1,300}(?:\(\*?[\w\[\].]+\)\.[^\s(]+)?)(?:\([^()\n]*\))?\s+"
    r"(?P<path>\S{1,400}?\.go):(?P<line>\d{1,7})(?: \+0x\w+|(?=\s*$))",
    rf"\b\d+: +(?:0x\w+ - )?(?P<function>\S[^\n]{{0,400}}?)\s+at {_SPACED_FOLDERS}{_PLACE}",
    r"\b\d+: +(?:0x\w+ - )?(?P<function>[<\w][^\n:]{0,100}::\S[^\n]{0,300})$",
    # C: gdb, the sanitizers and lldb; gdb without sources; glibc; Valgrind; macOS; `assert`
    rf"(?:#\d+:? +(?:0x\w+ +(?:in )?)?|^0x\w+ in )(?:\S+`)?{_NAME}"
    rf"(?:[^#]{{0,600}}?\sat |[^#\n]{{0,600}}? ){_PLACE}",
    rf"#\d+ +0x\w+ in {_NAME}",
    r"\((?P<function>\w{1,300})\+0x\w+\) ?\[0x\w+\]",
    rf"\b(?:at|by) 0x\w+: {_NAME}[^\n]{{0,300}}?\({_PLACE}\)",
    rf"\b0x\w+ {_NAME} \+ \d+(?: \({_PLACE}\))?",
    rf"{_PLACE}: (?:[^(:\n]{{0,80}} )?(?P<function>[\w:~]+)(?:\([^\n]{{0,300}}?)?: Assertion",
    # Ruby, then Lua
    rf"{_PLACE}:in [`'](?:(?:block|rescue|ensure) (?:\(\d+ levels\) )?in )*{_NAME}'",
    rf"{_PLACE}: in (?:\w+ '(?P<function>[^'\s]*)'|function <\S+>|main chunk)",
    # JavaScript: V8 with a name and without, test runners, then Firefox and Safari
    rf"\bat (?:async |new )?{_NAME}(?: \[as \S+\])? \({_SPACED_FOLDERS}{_PLACE}\)",
    rf"(?:\bat(?<!panicked at)|❯) (?:async )?(?:{_NAME} )??{_PLACE}(?=\s*$|\s+(?:at|❯) )",
    rf"(?<!\S)(?P<function>[\w$.<>/]{{0,200}})@(?=\w+://|/){_PLACE}",
]
_LOCATIONS = [
    r"\b[Ff]ile (?P<path>\S{1,400}?\.\w{1,6}),? line (?P<line>\d{1,7})",
    r"/blob/[^/\s]+/(?P<path>[^\s#)]{1,400})#L(?P<line>\d{1,7})",
    rf"{_PATH}(?:\(|,? line |#L)(?P<line>\d{{1,7}})\b",
]
_HAS_LOCATION = re.compile(r"\.\w{1,6}(?:[:?(]\w|#L\d|\"|,? line \d| in )|0x|\bat \S+\(|\d: \S+::")
_ANONYMOUS = re.compile(r"func\d+|\d+|h[0-9a-f]{16}|lambda|static|closure|anonymous|module")
_GENERICS = re.compile(r"(?<=\w)<[^<>]*>|\[[^\[\]]*\]| as [\w:]+")


class Frame(NamedTuple):
    """A place in some machine's copy of some program."""

    path: str
    """With `/` between its folders. Empty if only the function is given."""
    line: int
    """0 if it is not given."""
    function: tuple[str, ...] = ()
    """Its name, after those of its owners."""
    source: str = ""
    """The text of the line, where the trace quotes it."""


class Trace(NamedTuple):
    frames: list[Frame]
    """The innermost first."""
    locations: list[Frame]
    """Each `path:line` that is no frame."""
    rest: str
    """The text without the frames."""


def read_trace(text: str) -> Trace:
    if not _HAS_LOCATION.search(text):
        return Trace([], [], text)
    ordered: list[tuple[int, int, Frame]] = []
    is_reversed, is_forwards = (f"most recent call {end}" in text for end in ("last", "first"))
    rest = text
    for pattern in (*_OUTERMOST_FIRST, *_INNERMOST_FIRST):
        direction = -1 if is_reversed or (pattern in _OUTERMOST_FIRST and not is_forwards) else 1
        frames = list(re.finditer(pattern, rest, re.MULTILINE))
        for match in frames:
            # The deepest cause is the last in Java, and the first in Python.
            cause = text.count("Caused by: ", 0, match.start())
            cause += text.count("was the direct cause of", match.start())
            ordered.append((-cause, direction * match.start(), _frame(match)))
        rest = _blanked(rest, frames)
    locations = [_frame(match) for pattern in _LOCATIONS for match in re.finditer(pattern, rest)]
    cited = find_locations(re.sub(r"(?<=[\w.])\\(?=\w)", "/", rest))
    locations += [Frame(location.path, location.line) for location in cited]
    innermost_first = dict.fromkeys(frame for *_, frame in sorted(ordered))
    return Trace([*innermost_first][:MOST_FRAMES], [*dict.fromkeys(locations)][:MOST_FRAMES], rest)


def _frame(match: re.Match[str]) -> Frame:
    groups = match.groupdict("")
    written = groups.get("function", "")
    path = groups.get("path", "").replace("\\", "/").partition("?")[0]
    if "file" in groups:
        *package, owner, _ = ["", *written.split(".")]
        file = groups["file"] or f"{owner.partition('$')[0]}.java"
        path = "/".join([*package[1:], file])
    source = groups.get("source", "").strip()
    return Frame(path, int(groups.get("line") or 0), _function(written), source)


def _function(written: str) -> tuple[str, ...]:
    """A closure is named by the function that it is in, and a constructor by its class."""
    plain = _GENERICS.sub("", _GENERICS.sub("", written.replace(".<init>", "")))
    names = re.findall(r"\w+[?!]?", plain.rpartition("/")[2])
    return tuple(name for name in names if not _ANONYMOUS.fullmatch(name))


def _blanked(text: str, matches: list[re.Match[str]]) -> str:
    """With spaces for the matches, so that everything else keeps its position."""
    pieces, position = [], 0
    for match in matches:
        pieces += [text[position : match.start()], " " * len(match[0])]
        position = match.end()
    return "".join([*pieces, text[position:]])
