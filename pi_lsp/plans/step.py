"""Running one step: from the kickoff's context and short summaries to one set of edits."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pi_lsp.agent import Journal, Run, Tree
from pi_lsp.errors import Refusal
from pi_lsp.plans import compose, prompts
from pi_lsp.plans.bench import Bench
from pi_lsp.plans.document import Plan
from pi_lsp.plans.overlay import Overlay
from pi_lsp.plans.records import Phase, Step
from pi_lsp.plans.writing_tools import broken_checks, writing_tools
from pi_lsp.text import FileEdit
from pi_lsp.workspace import Workspace

_NAMED_FILES = 8


@dataclass(frozen=True)
class Work:
    """Nothing of it is applied or recorded yet. `mark` is the change to the plan."""

    edits: Sequence[FileEdit]
    mark: FileEdit
    summary: str
    run: Run
    warnings: Sequence[str]


async def carry_out(
    bench: Bench, workspace: Workspace, plan: Plan, step: Step, phase: Phase
) -> Work:
    overlay = await asyncio.to_thread(Overlay, workspace, bench.snapshot)
    bench = replace(bench, snapshot=overlay)
    journal = Journal(workspace.root)
    tree = await asyncio.to_thread(journal.read)
    label, parent = tree.kickoff(plan.file.path)
    context = await asyncio.to_thread(journal.context, tree, parent)
    task = await asyncio.to_thread(_task, bench, tree, plan, step, phase)
    tools = writing_tools(bench, overlay)
    outcome = await bench.converse(context, task, tools, prompts.STEP_WRAP_UP)
    if outcome.ending != "answered":
        raise Refusal(
            f"Step {step.id} was cut short, so nothing was applied. Split it, or run it again. "
            + " ".join(outcome.warnings)
        )
    bench.warn(outcome.warnings)
    edits = await asyncio.to_thread(_checked_edits, bench, overlay)
    changed = ", ".join(edit.path for edit in edits[:_NAMED_FILES]) or "nothing"
    run = Run(
        "test" if phase == "test" else "step",
        parent,
        f"Changed {changed}. {outcome.text}",
        outcome.messages,
        plan=plan.file.path,
        step=step.text,
        kickoff=label,
    )
    marks = (
        compose.marking_tested(plan, step) if phase == "test" else compose.marking(plan, step, True)
    )
    return Work(edits, FileEdit.change(plan.file, *marks), outcome.text, run, bench.warnings)


def _checked_edits(bench: Bench, overlay: Overlay) -> list[FileEdit]:
    overlay.check_undisturbed()
    edits = overlay.edits()
    for edit in edits:
        bench.warn(broken_checks(bench, overlay, edit.path))
    return edits


def _task(bench: Bench, tree: Tree, plan: Plan, step: Step, phase: Phase) -> str:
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
        ("Rules", bench.new_rules(bench.paths_named(source))),
        ("The plan as the user has it now", bench.excerpt(plan.file.text)),
        ("Questions put to the user", prompts.answers(plan.questions)),
        ("Finished steps", prompts.bullets(finished)),
        ("The failing test", test),
        ("Task", prompts.STEP[phase]),
        (f"Step {step.id}", source),
    )
