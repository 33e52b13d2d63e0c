"""`pi.rules.list`, `pi.rules.check` and `pi.rules.review`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp import providers
from pi_lsp.commands import Context, Effect, arg, command
from pi_lsp.globs import Subject
from pi_lsp.rules import review
from pi_lsp.rules.book import RuleBook, is_public
from pi_lsp.rules.checks.audit import Audit, select
from pi_lsp.rules.records import Rule
from pi_lsp.rules.results import (
    Checked,
    Listed,
    Reviewed,
    RuleList,
    render_findings,
    render_for_github,
    render_list,
    render_review,
)
from pi_lsp.text import RelPath

_BATCH = 50


@dataclass(frozen=True)
class ListArgs:
    path: str | None = arg(
        "A file, which need not exist. Without one, every rule is listed.", None, path=True
    )
    all: bool = arg("Also list the rules that do not govern the path, and why.", False)


@command(
    "pi.rules.list",
    effect=Effect.READ,
    render=render_list,
    report=True,
    mcp=True,
    advice="Call rules_list before you write a file, and rules_check after.",
    examples=("pi-lsp rules list src/app.py", "pi-lsp rules list src/app.py --all"),
)
async def list_rules(ctx: Context, args: ListArgs) -> RuleList:
    """Show the project rules that govern a file, with their text and the glob that matched.

    Read them before you write or change the file.
    """
    return await asyncio.to_thread(_list, ctx, args)


def _list(ctx: Context, args: ListArgs) -> RuleList:
    rule_set = ctx.project.part(RuleBook).rule_set(ctx.snapshot)
    if path := ctx.snapshot.confine(args.path or ""):
        governing = dict(rule_set.governing(path))
        others = [rule for rule in rule_set.above(path) if args.all and rule not in governing]
    else:
        governing, others = dict.fromkeys(rule_set.load_all()), []
    warnings = rule_set.warnings
    hidden = [
        rule
        for rule in rule_set.loaded
        if ctx.caller.is_model and not is_public(ctx.snapshot, rule)
    ]
    if hidden:
        files = ", ".join(sorted(rule.source.file for rule in hidden))
        warnings.append(f"Left out, because git ignores them: {files}.")
    return RuleList(
        path or None,
        [
            _listed(rule, glob, _why(rule, glob))
            for rule, glob in governing.items()
            if rule not in hidden
        ],
        [_listed(rule, None, _why_not(rule, path)) for rule in others if rule not in hidden],
        warnings=warnings,
    )


def _listed(rule: Rule, glob: str | None, why: str) -> Listed:
    return Listed(rule.name, rule.source.file, rule.text, glob, why)


def _why(rule: Rule, glob: str | None = None) -> str:
    if glob:
        return f"matches `{glob}`{_within(rule)}"
    if rule.scope.everything:
        return f"governs every file{_within(rule)}"
    if not rule.scope.patterns:
        return "has no usable glob, so it governs nothing"
    globs = ", ".join(f"`{pattern.written.text}`" for pattern in rule.scope.patterns)
    return f"governs {globs}{_within(rule)}"


def _why_not(rule: Rule, path: str) -> str:
    excluding = rule.scope.excluding(Subject(path.removeprefix(rule.source.folder)))
    return (
        f"`{excluding}` excludes it"
        if excluding
        else _why(rule).replace("governs `", "governs only `", 1)
    )


def _within(rule: Rule) -> str:
    return f" in {rule.source.folder}" if rule.source.folder else ""


@dataclass(frozen=True)
class CheckArgs:
    paths: tuple[str, ...] = arg("Files or folders. Default: the whole workspace.", (), path=True)


@command(
    "pi.rules.check",
    effect=Effect.READ,
    render=render_findings,
    report=True,
    mcp=True,
    failed=lambda result: any(it.severity in ("error", "warning") for it in result.findings),
    formats={"github": render_for_github},
    examples=("pi-lsp rules check", "pi-lsp rules check src/app.py --format github"),
)
async def check(ctx: Context, args: CheckArgs) -> Checked:
    """Run the checks that the project's rules carry. No model is involved.

    The CLI exits 1 on a warning or an error.
    """

    def begin() -> Audit:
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
    render=render_review,
    report=True,
    online=True,
    failed=lambda result: bool(result.findings),
    formats={"github": render_for_github},
    examples=("pi-lsp rules review src/app.py",),
)
async def review_files(ctx: Context, args: ReviewArgs) -> Reviewed:
    """Have the model check files against the prose of their rules.

    A finding is kept only if it quotes a real sentence of a rule and real code. In an editor it
    shows as a diagnostic until that code changes.
    """

    def begin() -> tuple["review.Reviewer", Sequence[RelPath]]:
        chat = providers.chat_for(ctx.settings)
        reviewer = review.Reviewer(
            ctx.project.part(RuleBook), ctx.snapshot, chat, ctx.meter, ctx.caller.progress
        )
        return reviewer, select(ctx.snapshot, args.paths)

    reviewer, paths = await asyncio.to_thread(begin)
    try:
        await reviewer.run(paths)
    finally:
        ctx.project.workspace.notify()
    return Reviewed(
        reviewer.findings, reviewer.reviewed, ctx.meter.spent(), warnings=reviewer.warnings
    )
