"""A definition's comment, decorators and docstring: what a snippet does not repeat stays."""

import re
from collections.abc import Sequence

from pi_lsp.edit.inference.source import Change, CodeDefinition, ParsedCode, resemblance
from pi_lsp.edit.normalise import open_brackets

_DECORATOR = re.compile(r"\s*((?:@|#\[|\[)[\w.:]*|\S+ ::)")
_COMMENT = re.compile(r"\s*(?://|/?\*|#(?!\[))")
_SIGNATURE = re.compile(r"\s*\S+ ::")
_DOC_COMMENT = ("/**", "///", "---")


def merge_preamble(
    comment: Sequence[str],
    decorators: Sequence[str],
    old_comment: Sequence[str],
    old_decorators: Sequence[str],
) -> list[str]:
    return [*_merged_comment(comment, old_comment), *_merged_decorators(decorators, old_decorators)]


def omits_docstring(
    snippet: ParsedCode, item: CodeDefinition, file: ParsedCode, twin: CodeDefinition
) -> bool:
    return bool(file.docstring(twin)) and not snippet.docstring(item)


def with_docstring(
    change: Change,
    snippet: ParsedCode,
    item: CodeDefinition,
    file: ParsedCode,
    twin: CodeDefinition,
) -> Change:
    """A change from the twin's first row on, with the docstring that the item leaves out."""
    rows, signature = file.docstring(twin), snippet.signature(item)
    size = len(signature)
    has_body = snippet.keys[signature[-1]].partition("#")[0].endswith(":") and change.lines[size:]
    if not has_body or not omits_docstring(snippet, item, file, twin):
        return change
    stop = min(file.filled(range(rows.stop, twin.stop)), default=rows.stop)
    lines = [*change.lines[:size], *file.lines[rows.start : stop], *change.lines[size:]]
    return Change(change.first, max(change.stop, stop), lines)


def _merged_comment(new: Sequence[str], old: Sequence[str]) -> list[str]:
    """A comment takes the place of one that it rewrites, and goes below any other."""
    if not new or not old:
        return [*new, *old]
    is_documentation = all(it[0].lstrip().startswith(_DOC_COMMENT) for it in (new, old))
    same_subject = re.findall(r"\w+", new[0])[:1] == re.findall(r"\w+", old[0])[:1]
    repeats = {line.strip() for line in new if len(line.strip()) > 8} & set(map(str.strip, old))
    if is_documentation or same_subject or repeats or resemblance(new, old) >= 0.3:
        return list(new)
    return [*old, *new]


def _merged_decorators(new: Sequence[str], old: Sequence[str]) -> list[str]:
    """Each takes the place of the one of its name. One that stays keeps its place in the order."""
    given, present = _split(new), _split(old)
    twins: dict[int, int] = {}
    for identity in (_text, _name):
        for n, decorator in enumerate(present):
            free = (m for m, it in enumerate(given) if identity(it) == identity(decorator))
            twin = next((m for m in free if m not in twins.values()), None)
            if n not in twins and twin is not None:
                twins[n] = twin
    order = [(m, 0, decorator) for m, decorator in enumerate(given)]
    position = -1
    for n, decorator in enumerate(present):
        position = twins.get(n, position)
        if n not in twins:
            order.append((position, n + 1, decorator))
    return [line for *_, decorator in sorted(order) for line in decorator]


def _split(lines: Sequence[str]) -> list[list[str]]:
    """A comment that stands among them counts as one of them."""
    decorators: list[list[str]] = []
    for line in lines:
        above = "".join(decorators[-1]) if decorators else ""
        if _COMMENT.match(above):
            goes_on = _COMMENT.match(line) is not None
        elif _SIGNATURE.match(above):
            goes_on = not line.lstrip().startswith("{-#")
        else:
            goes_on = open_brackets(above, "([") > 0
        if not goes_on:
            decorators.append([])
        decorators[-1].append(line)
    return decorators


def _text(decorator: Sequence[str]) -> str:
    return "".join("".join(decorator).split())


def _name(decorator: Sequence[str]) -> str:
    if _COMMENT.match(decorator[0]):
        return "comment"
    match = _DECORATOR.match(decorator[0])
    return match[1] if match else _text(decorator)
