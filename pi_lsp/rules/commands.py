"""`pi.rules.list`, `pi.rules.check` and `pi.rules.review`."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pi_lsp.commands import Context, Effect, Result, arg, command
from pi_lsp.rules.book import RuleBook
from pi_lsp.rules.records import Listed, Reported, one_line
from pi_lsp.text import RelPath, cite
from pi_lsp.usage import Usage

if TYPE_CHECKING:
    from pi_lsp.rules.audit import Audit
    from pi_lsp.rules.review import Review

_BATCH = 50
_GITHUB_LEVELS = {"error": "error", "warning": "warning"}


@dataclass(frozen=True)
class ListArgs:
    path: str | None = arg(
        "A file, which need not exist. Without one, every rule is listed.", None, path=True
    )
    all: bool = arg("Also list the rules that do not govern the path, and why.", False)


@dataclass(frozen=True)
class RuleList(Result):
    path: str | None
    rules: Sequence[Listed]
    others: Sequence[Listed] = ()


def _render_list(result: RuleList) -> str:
    count = _counted(len(result.rules), "rule")
    parts = [f"{count} for {one_line(result.path)}." if result.path else f"{count}."]
    if result.path:
        for rule in result.rules:
            parts += [f"## {rule.name}\n{_place(rule.file, 1)}: {rule.why}", rule.text]
    else:
        parts.append("\n".join(map(_one_rule, result.rules)))
    if result.others:
        parts.append("## Not governing it\n" + "\n".join(map(_one_rule, result.others)))
    return "\n\n".join(filter(None, parts))


def _one_rule(rule: Listed) -> str:
    return f"- {rule.name} ({_place(rule.file, 1)}): {rule.why}"


@command(
    "pi.rules.list",
    effect=Effect.READ,
    render=_render_list,
    report=True,
    mcp=True,
    examples=("pi-lsp rules list src/app.py", "pi-lsp rules list src/app.py --all"),
)
async def list_rules(ctx: Context, args: ListArgs) -> RuleList:
    """Show the project rules that govern a file, with their text and the glob that matched.

    Read them before you write or change the file.
    """

    def work() -> RuleList:
        from pi_lsp.rules.explain import every_rule, ignored_files, loading_warnings, rules_for

        shelf = ctx.project.part(RuleBook).shelf(ctx.snapshot)
        path = ctx.snapshot.confine(args.path or "")
        rules, others = rules_for(shelf, path) if path else (every_rule(shelf), [])
        warnings = loading_warnings(shelf)
        if ctx.caller.is_model and (ignored := ignored_files(shelf)):
            rules, others = (
                [it for it in some if it.file not in ignored] for some in (rules, others)
            )
            warnings.append(f"Left out, because git ignores them: {', '.join(sorted(ignored))}.")
        return RuleList(path or None, rules, others if args.all else (), warnings=warnings)

    return await asyncio.to_thread(work)


@dataclass(frozen=True)
class CheckArgs:
    paths: tuple[str, ...] = arg("Files or folders. Default: the whole workspace.", (), path=True)


@dataclass(frozen=True)
class Checked(Result):
    findings: Sequence[Reported]
    checked: int
    """How many files were looked at: those that no rule applies to are not."""


@dataclass(frozen=True)
class Reviewed(Checked):
    usage: Usage | None


def _render_findings(result: Checked) -> str:
    lines = [
        f"- {_place(found.path, found.line)}: {found.severity}: {found.message} [{found.rule}]"
        for found in result.findings
    ]
    return "\n".join([_summary(result), *([""] if lines else []), *lines])


def _render_review(result: Reviewed) -> str:
    return _render_findings(result) + (f"\n\n{result.usage}" if result.usage else "")


def _render_for_github(result: Checked) -> str:
    """Workflow commands, which GitHub shows on the lines of a pull request."""
    return "\n".join([*map(_annotation, result.findings), _summary(result)])


def _annotation(found: Reported) -> str:
    properties = {"file": found.path, "line": found.line, "endLine": found.end_line}
    if found.line == found.end_line:
        properties |= {"col": found.column, "endColumn": max(found.column, found.end_column - 1)}
    properties["title"] = found.rule
    listed = ",".join(f"{key}={_escape(str(value), ':,')}" for key, value in properties.items())
    return f"::{_GITHUB_LEVELS.get(found.severity, 'notice')} {listed}::{_escape(found.message)}"


def _escape(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda found: f"%{ord(found[0]):02X}", text)


def _summary(result: Checked) -> str:
    return (
        f"{_counted(len(result.findings), 'finding')}; {_counted(result.checked, 'file')} checked."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _place(path: str, line: int) -> str:
    return cite(path if path.isprintable() else one_line(path), line)


@command(
    "pi.rules.check",
    effect=Effect.READ,
    render=_render_findings,
    report=True,
    mcp=True,
    failed=lambda result: any(found.severity in _GITHUB_LEVELS for found in result.findings),
    formats={"github": _render_for_github},
    examples=("pi-lsp rules check", "pi-lsp rules check src/app.py --format github"),
)
async def check(ctx: Context, args: CheckArgs) -> Checked:
    """Run the checks that the project's rules carry. No model is involved.

    The CLI exits 1 on a warning or an error.
    """

    def begin() -> "Audit":
        from pi_lsp.rules.audit import Audit

        return Audit(
            ctx.project.part(RuleBook), ctx.snapshot, args.paths, public_only=ctx.caller.is_model
        )

    audit = await asyncio.to_thread(begin)
    for start in range(0, len(audit.paths), _BATCH):
        if start:
            ctx.caller.progress(f"Checking file {start:,} of {len(audit.paths):,}")
        await asyncio.to_thread(audit.check, audit.paths[start : start + _BATCH])
    await asyncio.to_thread(audit.finish)
    return Checked(audit.findings, audit.checked, warnings=audit.warnings)


@dataclass(frozen=True)
class ReviewArgs:
    paths: tuple[str, ...] = arg("The files or folders to send to the model.", path=True)


@command(
    "pi.rules.review",
    effect=Effect.READ,
    render=_render_review,
    report=True,
    online=True,
    failed=lambda result: bool(result.findings),
    formats={"github": _render_for_github},
    examples=("pi-lsp rules review src/app.py",),
)
async def review(ctx: Context, args: ReviewArgs) -> Reviewed:
    """Have the model check files against the prose of their rules.

    A finding is kept only if it quotes a real sentence of a rule and real code. In an editor it
    shows as a diagnostic until that code changes.
    """

    def begin() -> tuple["Review", Sequence[RelPath]]:
        from pi_lsp.providers import chat_for
        from pi_lsp.rules.audit import select
        from pi_lsp.rules.review import Review

        chat = chat_for(ctx.settings)
        run = Review(ctx.project.part(RuleBook), ctx.snapshot, chat, ctx.meter, ctx.caller.progress)
        return run, select(ctx.snapshot, args.paths)

    run, paths = await asyncio.to_thread(begin)
    try:
        await run.run(paths)
    finally:
        ctx.project.workspace.notify()
    return Reviewed(run.findings, run.reviewed, ctx.meter.spent(), warnings=run.warnings)
