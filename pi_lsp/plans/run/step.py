"""Running one step: from the kickoff's context and short summaries to one set of edits."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pi_lsp.agent import Journal, Message, RunRecord, Tree
from pi_lsp.app import plan_mode
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.plans.document import compose, files
from pi_lsp.plans.document.plan import Phase, Plan, Step
from pi_lsp.plans.run import prompts
from pi_lsp.plans.run.overlay import StepOverlay
from pi_lsp.plans.run.session import PlanSession
from pi_lsp.text import FileDiff, FileEdit, shorten
from pi_lsp.workspace import replace_file, state_folder

_NAMED_FILES = 8
_REASON_CHARS = 300


@dataclass(frozen=True)
class StepWork:
    """What a model did for a step. `summary` is in its own words."""

    diffs: Sequence[FileDiff]
    summary: str
    warnings: Sequence[str]


async def carry_out(ctx: Context, plan: Plan, step: Step, phase: Phase, dry_run: bool) -> StepWork:
    """Leave plan mode and run the step. Its changes and its tick are applied as one edit."""
    root, path = ctx.project.root, plan.file.path
    journal = Journal(root)
    session = await asyncio.to_thread(PlanSession, ctx, main=True)

    def prepare() -> tuple[StepOverlay, Tree, list[Message], str]:
        if not dry_run:
            plan_mode.turn_off(root)
            files.choose(root, path)
        overlay, tree = StepOverlay(session, ctx.project.workspace), journal.read()
        context = journal.context(tree, tree.kickoff(path)[1])
        return overlay, tree, context, _task(session, tree, plan, step, phase)

    overlay, tree, context, task = await asyncio.to_thread(prepare)
    try:
        outcome = await session.converse(context, task, overlay.tools(), prompts.STEP_WRAP_UP)
        if outcome.ending != "answered":
            raise Refusal(
                f"Step {step.id} was cut short, so nothing was applied. Split it, or run it again. "
                + " ".join(outcome.warnings)
            )
        session.warn(outcome.warnings)
        edits, diffs = await asyncio.to_thread(_changes, overlay)
        if edits and not dry_run:
            await ctx.apply(f"Step {step.id}", [*edits, _mark(plan, step, phase)])
    except Refusal as refusal:
        if patch := await asyncio.to_thread(_keep_patch, root, overlay):
            kept = f"The model's changes so far are in {patch}, which pi.edit can apply."
            raise Refusal(f"{refusal} {kept}") from refusal
        raise
    if not edits:
        reason = f"The model said: {shorten(outcome.text, _REASON_CHARS)}"
        session.warn(
            [f"No file changed, so step {step.id} stays open. If it is done, tick it. {reason}"]
        )
    elif not dry_run:
        label, parent = tree.kickoff(path)
        changed = ", ".join(edit.path for edit in edits[:_NAMED_FILES])
        run = RunRecord(
            "test" if phase == "test" else "step",
            parent,
            f"Changed {changed}. {outcome.text}",
            outcome.messages,
            plan=path,
            step=step.text,
            kickoff=label,
        )
        session.warn(await asyncio.to_thread(journal.add, run))
    return StepWork(diffs, outcome.text, session.warnings)


def _changes(overlay: StepOverlay) -> tuple[list[FileEdit], list[FileDiff]]:
    overlay.check_undisturbed()
    edits = overlay.edits()
    return edits, [edit.diff() for edit in edits]


def _keep_patch(root: Path, overlay: StepOverlay) -> Path | None:
    """Where the changes of a step that was not applied now are, if it made any."""
    patch = "".join(edit.diff().diff for edit in overlay.edits())
    location = state_folder(root) / "unfinished" / "step.patch"
    if not patch:
        return None
    try:
        location.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the user's code
        replace_file(location, patch.encode(errors="replace"))
    except OSError:
        return None
    return location


def _mark(plan: Plan, step: Step, phase: Phase) -> FileEdit:
    if phase == "test":
        return FileEdit.change(plan.file, *compose.mark_test_written(plan, step))
    return FileEdit.change(plan.file, *compose.mark_step(plan, step, True))


def _task(session: PlanSession, tree: Tree, plan: Plan, step: Step, phase: Phase) -> str:
    """The plan's own boxes say what is finished, so an undone or hand-ticked step is respected."""
    summaries = tree.summaries(plan.file.path, "step")
    finished = (
        f"Step {other.id}: {summaries.get(other.text, 'Done by the user.')}"
        for other in plan.steps
        if other.done
    )
    test = tree.summaries(plan.file.path, "test").get(step.text, "") if phase == "code" else ""
    source = plan.source(step)
    return prompts.sections(
        ("Rules", session.new_rules(session.paths_named(source))),
        ("The plan as the user has it now", session.excerpt(plan.file.text)),
        ("Questions put to the user", prompts.answers(plan.questions)),
        ("Finished steps", prompts.bullets(finished)),
        ("The failing test", test),
        ("Task", prompts.STEP[phase]),
        (f"Step {step.id}", source),
    )
