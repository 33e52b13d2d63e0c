"""From a rule file's text to a Rule, with what is wrong in its frontmatter."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pi_lsp.markdown import split_frontmatter
from pi_lsp.rules.checks.parsing import with_checks
from pi_lsp.rules.loading.formats import SCOPE_KEYS
from pi_lsp.rules.loading.frontmatter import (
    Field,
    YamlBlock,
    list_items,
    quote,
    read_block,
    written_globs,
    yaml_error,
)
from pi_lsp.rules.loading.references import find_imports, pointed_to
from pi_lsp.rules.records import Fix, Rule, RuleSource, Violation, problem
from pi_lsp.rules.scope import GlobStyle, RuleScope, compile_scope
from pi_lsp.text import File, FileEdit, Replace, Span, line_ending

MAX_FRONTMATTER_CHARS = 64_000

_INDENT_WITH_TAB = re.compile(r"(?<![^\r\n]) *+\t[ \t]*+")
_LOOKS_SCOPED = re.compile(r"""\b(?:paths?|globs?|applyTo)["']?[ \t]*+[:=]""", re.IGNORECASE)
_UNFENCED = re.compile(r"""(?:[-–—+ \t]*+\s++)*+(?=(?:paths|globs|applyTo):\s*+[-"'\[*])""", re.I)
_FIELD_LINES = re.compile(r"""(?:(?:[ \t]*+[\r\n])*+(?:[ \t\]-]|[\w"'-]++:)[^\r\n]*+)*+""")


def read_rule(source: RuleSource, file: File) -> Rule:
    """Never fails: whatever cannot be read becomes one of the rule's problems."""
    rule = _read_scoped(source, file) if source.format.scope_key else _read_plain(source, file)
    imports = find_imports(file.text, rule.body_start) if source.format.has_imports else []
    is_only_prose = rule.scope.everything and not rule.has_checks_key
    return replace(
        rule,
        imports=tuple(reference.path for reference in imports),
        points_to=pointed_to(rule.text) if is_only_prose else (),
    )


def _read_plain(source: RuleSource, file: File) -> Rule:
    """A format without frontmatter. Its text may open with `---` for any reason."""
    rule = Rule(source, file, 0, RuleScope(activation="always"))
    parts = split_frontmatter(file.text)
    if not parts.frontmatter or parts.frontmatter.end > MAX_FRONTMATTER_CHARS:
        return rule
    block = read_block(file, parts.frontmatter)
    if block.strays or not block.fields:
        return rule
    return with_checks(replace(rule, body_start=parts.body_start), block)


def _read_scoped(source: RuleSource, file: File) -> Rule:
    span, body_start, problems = _find_frontmatter(file)
    if span.end - span.start > MAX_FRONTMATTER_CHARS:
        message = (
            f"The frontmatter has over {MAX_FRONTMATTER_CHARS:,} characters, the limit,"
            " so the rule governs nothing. Split the rule."
        )
        too_long = problem(_line(file, 0), message, "error")
        return Rule(source, file, body_start, RuleScope(), problems=(too_long,))
    block = read_block(file, span)
    scopes = [field for field in block.fields if field.key in SCOPE_KEYS]
    if not scopes and block.error and (block.strays or _LOOKS_SCOPED.search(file.text, *span)):
        message = (
            f"The frontmatter cannot be read ({block.error.reason}), so the rule governs nothing."
            f" Write `{source.format.scope_key}:` and a list of quoted globs."
        )
        scope = RuleScope()
        scope_problems = [problem(_line(file, block.error.offset), message, "error")]
    else:
        scope, scope_problems = _read_scope(source, file, block, scopes)
        problems += _yaml_problems(source, file, span, block, scopes)
    rule = Rule(source, file, body_start, scope, problems=(*problems, *scope_problems))
    return with_checks(rule, block)


def _find_frontmatter(file: File) -> tuple[Span, int, list[Violation]]:
    """Fields that lack a fence are still read, or the rule would become global."""
    parts = split_frontmatter(file.text)
    unfenced = _UNFENCED.match(file.text)
    is_fence_doubled = unfenced and unfenced.end() >= parts.body_start
    if parts.frontmatter and not is_fence_doubled:
        return parts.frontmatter, parts.body_start, []
    newline = line_ending(file.text)
    if parts.unclosed:
        start = file.lines.full_span(file.lines.line_at(file.text.index("---"))).end
        message, changes = "The frontmatter is never closed. End it with a line of `---`.", []
    elif unfenced:
        start, message = unfenced.end(), "Frontmatter must stand between two lines of `---`."
        changes = [Replace(Span(0, start), "---" + newline)]
    else:
        return Span(0, 0), 0, []
    lines = _FIELD_LINES.match(file.text, start)
    end = lines.end() if lines else start
    last = _line(file, end)
    if start < last.start and not file.text[slice(*last)].strip("-–— \t"):  # a mistyped fence
        span, changes = Span(start, last.start), [*changes, Replace(last, "---")]
    elif start < end:
        span, changes = Span(start, end), [*changes, Replace(Span(end, end), newline + "---")]
    else:
        end = _line(file, start).end
        span = Span(start, end)
    fix = Fix("Put the frontmatter between `---` lines", tuple(changes)) if changes else None
    return span, end, [problem(_line(file, max(start - 1, 0)), message, "warning", fix)]


def _read_scope(
    source: RuleSource, file: File, block: YamlBlock, scopes: list[Field]
) -> tuple[RuleScope, list[Violation]]:
    globs = [glob for field in scopes for glob in written_globs(file, field)]
    values = {field.key: (field.text or "").strip() for field in block.fields}
    activation = source.format.activation(values, bool(globs))
    if activation != "globs":
        return RuleScope(activation=activation), []
    if source.format.globs is GlobStyle.ANY_DEPTH and [glob.text for glob in globs] == ["**"]:
        return RuleScope(activation="always"), []
    if not globs:
        key = scopes[0].name if scopes else source.format.scope_key
        message = f"`{key}` is empty, so the rule governs nothing. Add a glob."
        return RuleScope(), [problem((scopes or block.fields)[0].name_span, message, "warning")]
    scope, problems = compile_scope(globs, source.folder, source.format.globs)
    return scope, problems + _key_problems(source, scopes)


def _key_problems(source: RuleSource, scopes: list[Field]) -> list[Violation]:
    tool, wanted = source.format.tool, source.format.scope_key
    if any(field.name == wanted for field in scopes):
        return []
    field = scopes[0]
    always = source.format.activation({}, False) == "always"
    outcome = "loads this rule for every file" if always else "ignores these globs"
    message = f"{tool} reads only `{wanted}:`, not `{field.name}:`, so it {outcome}."
    fix = Fix(f"Rename `{field.name}` to `{wanted}`", (Replace(field.name_span, wanted),))
    return [problem(field.name_span, message, "warning", fix)]


def _yaml_problems(
    source: RuleSource, file: File, span: Span, block: YamlBlock, scopes: list[Field]
) -> list[Violation]:
    if block.error is None:
        return [
            problem(
                glob.span,
                "YAML takes an unquoted `!` for a tag, so other tools lose this glob. Quote it.",
                "warning",
                Fix("Quote the glob", (Replace(glob.span, quote(glob.text)),)),
            )
            for field in scopes
            for glob in written_globs(file, field)
            if not glob.quoted and file.text.endswith(("- !", ": !"), 0, glob.span.start + 1)
        ]
    if source.format.writes_invalid_yaml and not block.strays:
        return []
    message = (
        f"The frontmatter is not valid YAML: {block.error.reason}."
        " It is read line by line here, but other tools may ignore it."
    )
    changes = _repair_yaml(file, span, block, scopes)
    fix = Fix("Rewrite the frontmatter as valid YAML", changes) if changes else None
    return [problem(_line(file, block.error.offset), message, "warning", fix)]


def _repair_yaml(
    file: File, span: Span, block: YamlBlock, scopes: list[Field]
) -> tuple[Replace, ...]:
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
    elif field.key == "paths":  # VS Code wants a list here, and a string for `applyTo`
        yield from _put(file, field, f"[{', '.join(quote(glob.text) for glob in globs)}]")
    else:
        yield from _put(file, field, quote(", ".join(glob.text for glob in globs)))


def _quote_value(file: File, field: Field) -> Iterator[Replace]:
    if not field.valid and field.text is not None:
        yield from _put(file, field, quote(field.text))


def _put(file: File, field: Field, value: str) -> Iterator[Replace]:
    if file.lines.line_at(field.span.start) == file.lines.line_at(field.span.end):
        gap = " " if file.text[field.span.start - 1] == ":" else ""
        yield Replace(field.span, gap + value)


def _line(file: File, offset: int) -> Span:
    return file.lines.span(file.lines.line_at(offset))
