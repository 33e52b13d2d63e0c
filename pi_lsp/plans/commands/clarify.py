"""Questions that settle a vague request."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pi_lsp.app import plan_mode
from pi_lsp.commands import Context, Effect, Result, arg, command
from pi_lsp.errors import Refusal
from pi_lsp.plans import run
from pi_lsp.plans.commands.plan import TEXT_CHARS
from pi_lsp.plans.document import compose, files
from pi_lsp.plans.document.plan import ClarifyingQuestion, Plan, PlanQuestion
from pi_lsp.text import FileEdit, cite
from pi_lsp.usage import Usage
from pi_lsp.workspace import Snapshot


@dataclass(frozen=True)
class ClarifyArgs:
    text: str = arg(
        "A request, or a model's reply.", stdin_unless=(), minimum=1, maximum=TEXT_CHARS
    )
    write: bool = arg("Put the questions in a plan, as checkboxes.", True)
    plan: str | None = arg("That plan. Default: the one being planned, or else a new draft.", None)


@dataclass(frozen=True)
class Questions(Result):
    """The questions to settle. `path` is the plan that they were written to."""

    questions: Sequence[ClarifyingQuestion]
    path: str | None
    usage: Usage | None


def render(result: Questions) -> str:
    lines = []
    for number, question in enumerate(result.questions, 1):
        lines += [f"{number}. {question.text}", *(f"   - {option}" for option in question.options)]
    if result.path:
        lines += [
            "",
            f"Tick your answers in {cite(result.path, 1)}. Then plan with that file's code action"
            f" in an editor, or with `pi-lsp plan start --plan {result.path}` in a shell.",
        ]
    return "\n".join(lines) or "No questions: that is clear enough."


@command(
    "pi.clarify",
    effect=Effect.NOTES,
    render=render,
    report=True,
    online=True,
    opens=lambda result: result.path,
    examples=('pi-lsp clarify "Make uploads more robust"', "pi-lsp clarify --no-write < reply.md"),
)
async def clarify(ctx: Context, args: ClarifyArgs) -> Questions:
    """Ask up to three questions about a vague request, or extract those in a model's reply."""
    if args.plan:
        await asyncio.to_thread(files.find_plan, ctx.snapshot, args.plan)  # before paying
    ask = await asyncio.to_thread(lambda: run.clarify.ask)
    questions, warnings = await ask(ctx, args.text)
    path = None
    if questions and args.write:
        try:
            path = await _write(ctx, args, questions)
        except Refusal as refusal:
            warnings.append(f"The questions are not in a plan. {refusal}")
    return Questions(questions, path, ctx.meter.spent(), warnings=warnings)


async def _write(ctx: Context, args: ClarifyArgs, questions: Sequence[ClarifyingQuestion]) -> str:
    def prepare(snapshot: Snapshot) -> FileEdit:
        before = _plan_to_ask_in(snapshot, args)
        plan = before or files.blank_plan(snapshot, args.text)
        unanswered = [PlanQuestion(question.text, question.options) for question in questions]
        return files.edit_to_save(compose.with_questions(plan, unanswered), before)

    edit = await asyncio.to_thread(prepare, ctx.project.workspace.snapshot())
    if edit.changes:
        await ctx.apply("Add the questions", [edit])
    await asyncio.to_thread(files.choose, ctx.project.root, edit.path)
    return edit.path


def _plan_to_ask_in(snapshot: Snapshot, args: ClarifyArgs) -> Plan | None:
    if args.plan:
        return files.find_plan(snapshot, args.plan)
    plan = files.plan_for(snapshot, args.text)
    if plan is None and plan_mode.is_on(snapshot.root):
        with suppress(Refusal):
            plan = files.find_plan(snapshot, None)
    return plan if plan and not any(step.done for step in plan.steps) else None
