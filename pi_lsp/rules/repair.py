"""The quick fix for frontmatter that is not valid YAML: the same meaning, properly quoted."""

import re
from collections.abc import Iterator

from pi_lsp.rules.fields import Block, Field, list_items, quote, read_block, yaml_error
from pi_lsp.rules.scope import written_globs
from pi_lsp.text import File, FileEdit, Replace, Span

_INDENT_WITH_TAB = re.compile(r"(?<![^\r\n]) *+\t[ \t]*+")


def repair_yaml(file: File, span: Span, block: Block, scopes: list[Field]) -> tuple[Replace, ...]:
    """Changes that leave the frontmatter valid, or none."""
    changes = [
        Replace(Span(*indent.span()), indent[0].expandtabs(2))
        for indent in _INDENT_WITH_TAB.finditer(file.text, *span)
    ]
    for field in block.fields:
        if field.valid:
            continue
        if field in scopes:
            changes += _quote_globs(file, field)
        elif field.key == "checks":
            for item in list_items(file, field.span):
                for inner in read_block(file, item).fields:
                    changes += _quote_value(file, inner)
        else:
            changes += _quote_value(file, field)
    repaired = FileEdit.change(file, *changes).after
    end = span.end + len(repaired) - len(file.text)
    if block.strays or yaml_error(File(file.path, repaired), Span(span.start, end)):
        return ()
    return tuple(changes)


def _quote_globs(file: File, field: Field) -> Iterator[Replace]:
    globs = list(written_globs(file, field))
    if file.text[field.span.start : field.span.end][:1] in "-[":
        yield from (Replace(glob.span, quote(glob.text)) for glob in globs if not glob.quoted)
    else:
        yield from _put(file, field, ", ".join(glob.text for glob in globs))


def _quote_value(file: File, field: Field) -> Iterator[Replace]:
    if not field.valid and field.text is not None:
        yield from _put(file, field, field.text)


def _put(file: File, field: Field, text: str) -> Iterator[Replace]:
    if file.lines.line_at(field.span.start) == file.lines.line_at(field.span.end):
        gap = " " if file.text[field.span.start - 1] == ":" else ""
        yield Replace(field.span, gap + quote(text))
