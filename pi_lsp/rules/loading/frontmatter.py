"""The keys and values of frontmatter, with their places. Invalid YAML is read line by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from pi_lsp.rules.scope import WrittenGlob
from pi_lsp.text import File, Span, join_surrogates

_MAX_BRACKET_DEPTH = 10
_KEY = re.compile(r"""(["']?)([A-Za-z][\w-]*+)\1[ \t]*+:[ \t]*+""")
_QUOTED = re.compile(r""""((?:\\.|[^"\\])*+)"|'((?:''|[^'])*+)'""")
_COMMENT = re.compile(r"(?<![^ \t])#")
_TOKEN = re.compile(
    r"""[\s,]++ | \#[^\r\n]*+ | (?:-|[|>][-+]?)(?=\s|\Z) | -(?=["'*])
      | (?P<quoted> "(?:\\.|[^"\\\r\n])*+" | '(?:''|[^'\r\n])*+' | [“‘`][^“‘”’`\r\n]*+[”’`] )
      | (?P<bare>)""",
    re.VERBOSE,
)
_IN_GLOB = re.compile(r"\\.|[{}(),\r\n]|(?<=[ \t])#")
_FLOW_LIST = re.compile(
    r"""\[( (?: "(?:\\.|[^"\\\r\n])*+"? | '[^'\r\n]*+' | \[[^][]*+\] | \s\#[^\r\n]*+ | [^]] )*+ )\]
        \s*+ (?:\#[^\r\n]*+\s*+)*+""",
    re.VERBOSE,
)
_ANCHOR = re.compile(r"(?:&\w++\s++)?")


class _YamlLoader(yaml.BaseLoader):
    """A loader that refuses deep brackets, since PyYAML's time for each token grows with them."""

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        if self.flow_level > _MAX_BRACKET_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(token_class)


class YamlError(NamedTuple):
    """Where and why a text is not valid YAML."""

    offset: int
    reason: str


@dataclass(frozen=True)
class Field:
    """A key and its value."""

    name: str
    name_span: Span
    span: Span
    """The value as it is written."""
    text: str | None
    """What the value says, unless it is a list or a mapping."""
    valid: bool = True

    @property
    def key(self) -> str:
        """The name, whatever its letter case and however its words are joined."""
        return self.name.lower().replace("-", "").replace("_", "")


@dataclass(frozen=True)
class YamlBlock:
    """A mapping, as far as it could be read."""

    fields: list[Field]
    error: YamlError | None = None
    strays: tuple[Span, ...] = ()
    """The lines that belong to no field."""


def read_block(file: File, span: Span) -> YamlBlock:
    """The mapping at `span`."""
    node, base = _compose(file, span)
    if node is None:
        return YamlBlock([])
    if isinstance(node, yaml.MappingNode):
        pairs = (pair for pair in node.value if isinstance(pair[0], yaml.ScalarNode))
        fields = (_field(file, key, value, base) for key, value in pairs)
        # Aliases could otherwise have one value read thousands of times.
        return YamlBlock(list({(field.key, field.span): field for field in fields}.values()))
    entries, strays = _split_entries(file, span)
    error = node if isinstance(node, YamlError) else YamlError(span.start, "expected `key: value`")
    return YamlBlock([_read_entry(file, entry) for entry in entries], error, tuple(strays))


def list_items(file: File, span: Span) -> list[Span]:
    """The items of the list at `span`. Anything that is no list is one item."""
    node, base = _compose(file, span)
    if isinstance(node, yaml.SequenceNode):
        return [_span(item, base) for item in dict.fromkeys(node.value)]
    starts: list[int] = []
    ends: list[int] = []
    margin = None
    for line, indent in _lines(file, span):
        if re.match(r"-(\s|$)", file.text[line.start : line.end]):
            margin = indent if margin is None else margin
            if indent <= margin + 1:
                starts.append(line.start + 1)
                ends.append(line.start)
    if not starts:
        return [span] if span.start < span.end else []
    return [_strip(file, Span(*pair)) for pair in zip(starts, [*ends[1:], span.end], strict=True)]


def written_globs(file: File, field: Field) -> Iterator[WrittenGlob]:
    """The globs in a list, an inline list or a comma-separated string, quoted or not."""
    anchor = _ANCHOR.match(file.text, *field.span)
    at, end = anchor.end() if anchor else field.span.start, field.span.end
    if flow := _FLOW_LIST.fullmatch(file.text, at, end):
        at, end = flow.span(1)
    elif re.compile(r"""\[\s*+["']""").match(file.text, at, end):  # never closed
        at += 1
    while at < end:
        token = _TOKEN.match(file.text, at, end)
        assert token
        at = token.end()
        if token["quoted"]:
            for text in _split_commas(unquote(token["quoted"])):
                yield WrittenGlob(text, Span(*token.span()), quoted=True)
        elif token["bare"] is not None:
            text = file.text[at : _end_of_glob(file.text, at, end)].rstrip()
            if text not in ("~", "null"):
                yield WrittenGlob(text.strip("\"'"), Span(at, at + len(text)), quoted=False)
            at += len(text)


def unquote(written: str) -> str:
    """A quoted value's text. Backslashes that YAML would reject are kept."""
    if written.startswith("'"):
        return written[1:-1].replace("''", "'")
    if "\\" in written:
        try:
            return join_surrogates(yaml.load(written, yaml.BaseLoader))
        except (yaml.YAMLError, ValueError, OverflowError):
            pass
    return written[1:-1]


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def yaml_error(file: File, span: Span) -> YamlError | None:
    node, _ = _compose(file, span)
    return node if isinstance(node, YamlError) else None


def _compose(file: File, span: Span) -> tuple[yaml.Node | YamlError | None, int]:
    """The nodes at `span`, and the offset that their marks count from. Aliases are not expanded."""
    line = file.lines.full_span(file.lines.line_at(span.start))
    base = line.start if span.end > line.end else span.start  # later lines align with the first
    source = " " * (span.start - base) + file.text[span.start : span.end]
    try:
        return yaml.compose(source, _YamlLoader), base
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "scanning" in (error.context or "") else error.problem_mark
        offset = base + mark.index if mark else span.start
        reason = error.problem or "it does not parse"
        if "alias" in f"{error.context} {reason}":
            reason = "a value that starts with `*` needs quotes"
        return YamlError(min(offset, span.end - 1), reason), base
    except (yaml.YAMLError, ValueError, OverflowError):
        return YamlError(span.start, "it holds a control character or a bad escape"), base
    except RecursionError:
        return YamlError(span.start, "it nests too deeply"), base


def _span(node: yaml.Node, base: int) -> Span:
    return Span(base + node.start_mark.index, base + node.end_mark.index)


def _field(file: File, key: yaml.Node, value: yaml.Node, base: int) -> Field:
    span = _strip(file, _span(value, base))
    if not value.tag.startswith("tag:yaml.org"):  # `!important` was meant as text
        return Field(key.value, _span(key, base), span, file.text[slice(*span)], valid=False)
    text = join_surrogates(value.value) if isinstance(value, yaml.ScalarNode) else None
    return Field(key.value, _span(key, base), span, text)


def _split_entries(file: File, span: Span) -> tuple[list[Span], list[Span]]:
    entries: list[Span] = []
    strays: list[Span] = []
    margin, holds_more = 0, False
    for line, indent in _lines(file, span):
        key = _KEY.match(file.text, *line)
        if key and not (holds_more and indent > margin):
            entries.append(line)
            margin, holds_more = indent, file.text[key.end() : line.end][:1] in "|>[{#&"
        elif entries and (holds_more or indent > margin):
            entries[-1] = Span(entries[-1].start, line.end)
        else:
            strays.append(line)
    return entries, strays


def _read_entry(file: File, entry: Span) -> Field:
    node, base = _compose(file, entry)
    if isinstance(node, yaml.MappingNode) and len(node.value) == 1:
        return _field(file, node.value[0][0], node.value[0][1], base)
    key = _KEY.match(file.text, *entry)
    assert key
    span = _strip(file, Span(key.end(), entry.end))
    quoted = _QUOTED.match(file.text, *span)
    comment = _COMMENT.search(file.text, quoted.end() if quoted else span.start, span.end)
    if comment and not re.search(r"[\r\n]", file.text[slice(*span)]):
        span = _strip(file, Span(span.start, comment.start()))
    written = file.text[slice(*span)]
    text = unquote(written) if _QUOTED.fullmatch(written) else written
    return Field(key[2], Span(*key.span(2)), span, text, valid=False)


def _lines(file: File, span: Span) -> Iterator[tuple[Span, int]]:
    """What each line holds within `span`, and at which column. Comment lines are left out."""
    for number in range(file.lines.line_at(span.start), file.lines.line_at(span.end) + 1):
        whole = file.lines.span(number)
        line = _strip(file, Span(max(whole.start, span.start), min(whole.end, span.end)))
        if line.start < line.end and file.text[line.start] != "#":
            yield line, len(file.text[whole.start : line.start].expandtabs(4))


def _strip(file: File, span: Span) -> Span:
    text = file.text[span.start : span.end]
    start = span.start + len(text) - len(text.lstrip())
    return Span(start, start + len(text.strip()))


def _split_commas(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        end = _end_of_glob(text, at, len(text), comments=False)
        if glob := text[at:end].strip():
            yield glob
        at = end + 1


def _end_of_glob(text: str, at: int, end: int, comments: bool = True) -> int:
    depth = 0
    for mark in _IN_GLOB.finditer(text, at, end):
        depth = max(0, depth + (mark[0] in "{(") - (mark[0] in "})"))
        if mark[0] in "\r\n" or (mark[0] == "," and not depth) or (mark[0] == "#" and comments):
            return mark.start()
    return end
