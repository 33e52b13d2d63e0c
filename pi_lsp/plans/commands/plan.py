"""Plan mode, plans, and running their steps."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pi_lsp.app import plan_mode
from pi_lsp.commands import Context, Effect, NoArgs, Result, arg, command
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.markdown import fenced
from pi_lsp.plans import run
from pi_lsp.plans.document import files
from pi_lsp.plans.document.plan import Phase, Plan, PlanQuestion, Step
from pi_lsp.text import FileDiff, cite, counted, one_line
from pi_lsp.usage import Usage
from pi_lsp.workspace import Snapshot

TEXT_CHARS = 20_000
_WHICH_PLAN = "A plan's path or name. Default: the one last started, run or saved."


@dataclass(frozen=True)
class GivenAnswer:
    question: str = arg("The question as it was asked.", minimum=1, maximum=TEXT_CHARS)
    answer: str | None = arg("The choice, or free text. Null if skipped.", None, maximum=TEXT_CHARS)
    options: tuple[str, ...] = arg("The options that were offered.", ())


@dataclass(frozen=True)
class StartArgs:
    goal: str | None = arg(
        "What to plan. Without it, only the mode turns on.", None, maximum=TEXT_CHARS
    )
    answers: tuple[GivenAnswer, ...] = arg("The answers to pi.clarify's questions.", ())
    plan: str | None = arg("Plan this file again, from its answers and any new goal.", None)


@dataclass(frozen=True)
class ShowArgs:
    plan: str | None = arg(_WHICH_PLAN, None)


@dataclass(frozen=True)
class ExecuteArgs:
    step: int | None = arg("The step's id. Default: the first that is not done.", None)
    plan: str | None = arg(_WHICH_PLAN, None)
    test_first: bool = arg(
        "Write only the failing test. The step's next run writes the code.", False
    )
    dry_run: bool = arg("Show the diff and change nothing, not even the mode.", False)


@dataclass(frozen=True)
class PlanState(Result):
    """The mode and one plan. `plans` lists every plan, the current one first."""

    plan_mode: bool
    plans: Sequence[str]
    path: str | None = None
    goal: str | None = None
    steps: Sequence[Step] = ()
    questions: Sequence[PlanQuestion] = ()
    usage: Usage | None = None


@dataclass(frozen=True)
class StepResult(Result):
    """What a step changed. `path` is the plan, whose tick is not among `files`."""

    step: int
    text: str
    done: bool
    phase: Phase
    path: str
    summary: str
    files: Sequence[FileDiff]
    dry_run: bool
    usage: Usage | None


def render_plan(state: PlanState) -> str:
    lines = [f"Plan mode is {'on' if state.plan_mode else 'off'}."]
    if state.path:
        done = sum(step.done for step in state.steps)
        lines += [
            "",
            f"{state.goal} ({cite(state.path, 1)}): {done} of {len(state.steps)} done",
            "",
        ]
        lines += map(_step_row, state.steps)
    if others := [files.name_of(path) for path in state.plans if path != state.path]:
        lines += ["", f"Other plans: {', '.join(others)}"]
    return "\n".join(lines + (["", str(state.usage)] if state.usage else []))


def _step_row(step: Step) -> str:
    row = f"{step.id}. [{'x' if step.done else ' '}] {step.text}"
    return f"{row} (test written)" if step.test_written else row


def render_step(result: StepResult) -> str:
    if not result.files:
        state = "changed nothing"
    elif result.dry_run:
        state = "would make this change (dry run)"
    else:
        state = "is done" if result.done else "has its test. See it fail, then run the step again"
    diff = "".join(file.diff for file in result.files)
    parts = (
        f"Step {result.step} {state}: {result.text}",
        diff and fenced(diff, "diff").rstrip(),
        result.summary,
        str(result.usage or ""),
    )
    return "\n\n".join(filter(None, parts))


def _plan_summary(state: PlanState) -> str:
    if state.path and state.usage:
        return f"Planned {counted(len(state.steps), 'step')} in {state.path}."
    return render_plan(state)


def _step_summary(result: StepResult) -> str:
    paths = ", ".join(file.path for file in result.files)
    if not result.files:
        return f"Step {result.step} changed nothing."
    if result.dry_run:
        return f"Step {result.step} would change {paths}."
    return f"Step {result.step} {'is done' if result.done else 'has its test'}: changed {paths}."


@command(
    "pi.plan.start",
    effect=Effect.NOTES,
    render=render_plan,
    report=True,
    online=True,
    summary=_plan_summary,
    opens=lambda state: state.path if state.usage else None,
    examples=('pi-lsp plan start "Retry failed uploads"', "pi-lsp plan start --plan retry-uploads"),
)
async def start(ctx: Context, args: StartArgs) -> PlanState:
    """Turn plan mode on, so pi-lsp writes no source. Given a goal, have a model plan it."""
    root, goal = ctx.project.root, (args.goal or "").strip()
    if not (goal or args.plan):
        if args.answers:
            raise BadArguments("answers need a goal or a plan. Give one of them too.")
        await asyncio.to_thread(plan_mode.turn_on, root)
        return await asyncio.to_thread(_current_state, ctx.snapshot)

    given = [
        PlanQuestion(one_line(it.question), it.options, one_line(it.answer or "") or None)
        for it in args.answers
    ]
    planner = await asyncio.to_thread(lambda: run.planner)
    plan, warnings = await planner.write_plan(ctx, goal, args.plan, given)
    state = await asyncio.to_thread(_state, ctx.project.workspace.snapshot(), plan)
    return replace(state, usage=ctx.meter.spent(), warnings=[*state.warnings, *warnings])


@command(
    "pi.plan.show",
    effect=Effect.READ,
    render=render_plan,
    report=True,
    opens=lambda state: state.path,
    examples=("pi-lsp plan show", "pi-lsp plan show retry-uploads"),
)
async def show(ctx: Context, args: ShowArgs) -> PlanState:
    """Show a plan's steps and its unanswered questions."""
    plan = await asyncio.to_thread(files.find_plan, ctx.snapshot, args.plan)
    return await asyncio.to_thread(_state, ctx.snapshot, plan)


@command("pi.plan.stop", effect=Effect.NOTES, render=render_plan, examples=("pi-lsp plan stop",))
async def stop(ctx: Context, args: NoArgs) -> PlanState:
    """Turn plan mode off. The plans stay."""
    await asyncio.to_thread(plan_mode.turn_off, ctx.project.root)
    return await asyncio.to_thread(_current_state, ctx.snapshot)


@command(
    "pi.plan.execute",
    effect=Effect.SOURCE,
    render=render_step,
    summary=_step_summary,
    report=True,
    online=True,
    examples=("pi-lsp plan execute", "pi-lsp plan execute 2 --test-first --dry-run"),
)
async def execute(ctx: Context, args: ExecuteArgs) -> StepResult:
    """Leave plan mode and have a model carry out one step, as one edit that also ticks it."""
    plan = await asyncio.to_thread(files.find_plan, ctx.snapshot, args.plan)
    if plan is None:
        folder = plan_mode.PLANS_FOLDER
        raise Refusal(f"There is no plan. Give pi.plan.start a goal, or write one in {folder}/.")
    step = plan.step_to_run(args.step)
    phase: Phase = "code" if step.test_written else "test" if args.test_first else "step"
    is_first_run = not any(other.done or other.test_written for other in plan.steps)
    carry_out = await asyncio.to_thread(lambda: run.step.carry_out)
    work = await carry_out(ctx, plan, step, phase, args.dry_run)
    return StepResult(
        step=step.id,
        text=step.text,
        done=bool(work.diffs) and not args.dry_run and phase != "test",
        phase=phase,
        path=plan.file.path,
        summary=work.summary,
        files=work.diffs,
        dry_run=args.dry_run,
        usage=ctx.meter.spent(),
        warnings=[*(plan.warnings if is_first_run else ()), *work.warnings],
    )


def _current_state(snapshot: Snapshot) -> PlanState:
    """The mode has changed by now, so a plan that cannot be read is only a warning."""
    try:
        return _state(snapshot, files.find_plan(snapshot, None))
    except Refusal as refusal:
        return replace(_state(snapshot, None), warnings=[str(refusal)])


def _state(snapshot: Snapshot, plan: Plan | None) -> PlanState:
    state = PlanState(plan_mode.is_on(snapshot.root), files.plan_paths(snapshot))
    if plan is None:
        return state
    return replace(
        state,
        path=plan.file.path,
        goal=plan.goal,
        steps=list(plan.steps),
        questions=plan.questions,
        warnings=plan.warnings,
    )
