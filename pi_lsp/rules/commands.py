"""The `pi.rules` commands: list, check, review, draft and accept."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp import providers
from pi_lsp.commands import Context, Effect, arg, command
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.globs import Subject
from pi_lsp.rules import review
from pi_lsp.rules.book import RuleBook, is_public
from pi_lsp.rules.checks.run import CheckRun
from pi_lsp.rules.checks.selection import Selection
from pi_lsp.rules.records import Rule
from pi_lsp.rules.results import (
    AcceptResult,
    CheckResult,
    DraftResult,
    ListedRule,
    ReviewResult,
    RuleList,
    render_accepted,
    render_draft,
    render_findings,
    render_for_github,
    render_list,
    render_review,
    render_sarif,
)
from pi_lsp.text import FileEdit
from pi_lsp.workspace import Snapshot

_BATCH = 50
_STAGED = "Judge the text in git's index, and only the lines that differ from HEAD."
_SINCE = "A git revision. Report only what is on lines changed since."
_RULE = "The rule's name, or the path of its file."
_FORMATS = {"github": render_for_github, "sarif": render_sarif}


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


def _listed(rule: Rule, glob: str | None, why: str) -> ListedRule:
    return ListedRule(rule.name, rule.source.file, rule.text, glob, why)


def _why(rule: Rule, glob: str | None = None, verb: str = "governs") -> str:
    if glob:
        return f"matches `{glob}`{_within(rule)}"
    if rule.scope.everything:
        return f"governs every file{_within(rule)}"
    if rule.scope.activation == "on request":
        return f"is on request: {rule.source.format.tool} attaches it when its description fits"
    if rule.scope.activation == "manual":
        return f"is manual: {rule.source.format.tool} attaches it only when you name it"
    if not rule.scope.patterns:
        return "has no usable glob, so it governs nothing"
    globs = ", ".join(f"`{glob}`" for glob in rule.scope.globs)
    return f"{verb} {globs}{_within(rule)}"


def _why_not(rule: Rule, path: str) -> str:
    if excluding := rule.scope.excluding(Subject(path.removeprefix(rule.source.folder))):
        return f"`{excluding}` excludes it"
    return _why(rule, verb="governs only")


def _within(rule: Rule) -> str:
    return f" in {rule.source.folder}" if rule.source.folder else ""


@dataclass(frozen=True)
class CheckArgs:
    paths: tuple[str, ...] = arg("Files or folders. Default: the whole workspace.", (), path=True)
    staged: bool = arg(_STAGED, False)
    since: str | None = arg(_SINCE, None, minimum=1)


@command(
    "pi.rules.check",
    effect=Effect.READ,
    render=render_findings,
    report=True,
    mcp=True,
    failed=lambda result: any(it.fails for it in result.findings),
    formats=_FORMATS,
    examples=("pi-lsp rules check", "pi-lsp rules check --since origin/main --format github"),
)
async def check(ctx: Context, args: CheckArgs) -> CheckResult:
    """Run the checks that the project's rules carry. No model is involved.

    The CLI exits 1 on a warning or an error.
    """

    def begin() -> CheckRun:
        selection = Selection(ctx.snapshot, args.paths, args.staged, args.since)
        return CheckRun(ctx.project.part(RuleBook), selection, public_only=ctx.caller.is_model)

    def start_worker() -> None:
        if args.staged:  # a commit waits for this, and has few files to share the cost
            ctx.project.part(RuleBook).checker.start()

    run, _ = await asyncio.gather(asyncio.to_thread(begin), asyncio.to_thread(start_worker))
    for start in range(0, len(run.paths), _BATCH):
        if start:
            ctx.caller.progress(f"Checking file {start:,} of {len(run.paths):,}")
        await asyncio.to_thread(run.check, run.paths[start : start + _BATCH])
    await asyncio.to_thread(run.finish)
    return CheckResult(run.findings, run.checked, warnings=run.warnings)


@dataclass(frozen=True)
class ReviewArgs:
    paths: tuple[str, ...] = arg(
        "The files or folders to send to the model. Needed without `staged` or `since`.",
        (),
        path=True,
    )
    staged: bool = arg(_STAGED, False)
    since: str | None = arg(_SINCE, None, minimum=1)


@command(
    "pi.rules.review",
    effect=Effect.READ,
    render=render_review,
    report=True,
    online=True,
    failed=lambda result: bool(result.findings),
    formats=_FORMATS,
    examples=("pi-lsp rules review src/app.py", "pi-lsp rules review --staged"),
)
async def review_files(ctx: Context, args: ReviewArgs) -> ReviewResult:
    """Have the model check files against the prose of their rules.

    A finding is kept only if it quotes a real sentence of a rule and real code. In an editor it
    shows as a diagnostic until that code changes. With `staged` or `since`, only the changed
    definitions are sent.
    """
    if not (args.paths or args.staged or args.since):
        raise BadArguments(
            "`paths` is missing. Name files or folders, or give `staged` or `since`."
        )

    def begin() -> "review.Reviewer":
        selection = Selection(ctx.snapshot, args.paths, args.staged, args.since)
        return review.Reviewer(
            ctx.project.part(RuleBook),
            selection,
            lambda file: ctx.project.index.outline(file),
            providers.chat_for(ctx.settings),
            ctx.meter,
            ctx.caller.progress,
        )

    reviewer = await asyncio.to_thread(begin)
    try:
        await reviewer.run()
    finally:
        ctx.project.workspace.notify()
    return ReviewResult(
        reviewer.findings, reviewer.reviewed, ctx.meter.spent(), warnings=reviewer.warnings
    )


@dataclass(frozen=True)
class DraftArgs:
    rule: str = arg(_RULE, minimum=1)


@command(
    "pi.rules.draft",
    effect=Effect.NOTES,
    render=render_draft,
    report=True,
    online=True,
    examples=("pi-lsp rules draft AGENTS.md", "pi-lsp rules draft typescript"),
)
async def draft(ctx: Context, args: DraftArgs) -> DraftResult:
    """Have the model propose checks for a rule's prose, and try them on this repository.

    A check is kept only if it compiles, reports the model's own bad example and passes its good
    one. No rule file changes until you accept the checks.
    """

    def begin() -> tuple["review.Drafter", str]:
        book = ctx.project.part(RuleBook)
        rule = book.rule_set(ctx.snapshot).named(args.rule)
        chat = providers.chat_for(ctx.settings)
        drafter = review.Drafter(book, ctx.snapshot, rule, chat, ctx.meter, ctx.caller.progress)
        return drafter, review.drafts.destination(ctx.snapshot, rule)

    drafter, file = await asyncio.to_thread(begin)
    checks = await drafter.run()
    rule_file = drafter.rule.source.file
    return DraftResult(rule_file, file, checks, ctx.meter.spent(), warnings=drafter.warnings)


@dataclass(frozen=True)
class AcceptArgs:
    rule: str = arg(_RULE, minimum=1)
    only: tuple[int, ...] = arg("The number of a check to accept. Default: all.", ())


@command(
    "pi.rules.accept",
    effect=Effect.SOURCE,
    render=render_accepted,
    opens=lambda result: result.file,
    examples=("pi-lsp rules accept AGENTS.md", "pi-lsp rules accept typescript --only 1 --only 3"),
)
async def accept(ctx: Context, args: AcceptArgs) -> AcceptResult:
    """Write the checks that were last drafted for a rule. No model is involved.

    They join the rule's frontmatter. Those for a file such as AGENTS.md go under .claude/rules.
    """

    def prepare(snapshot: Snapshot) -> tuple[Sequence[FileEdit], AcceptResult]:
        rule = ctx.project.part(RuleBook).rule_set(snapshot).named(args.rule)
        waiting = review.drafts.waiting(snapshot, rule)
        if not waiting:
            raise Refusal(f"No drafted check of {rule.name} is waiting. Run pi.rules.draft.")
        if unknown := sorted(set(args.only) - set(waiting)):
            numbers = ", ".join(map(str, waiting))
            raise Refusal(f"Check {unknown[0]} is not waiting. These are: {numbers}.")
        chosen = [it for number, it in waiting.items() if number in (args.only or waiting)]
        edit = review.drafts.accepting(snapshot, rule, chosen)
        ignored = f"git ignores {edit.path}, so these checks will run on this machine alone."
        warnings = [] if snapshot.is_public(edit.path) else [ignored]
        return [edit], AcceptResult(edit.path, len(chosen), [edit.diff()], warnings=warnings)

    return await ctx.apply_fresh("Accept drafted checks", prepare)
