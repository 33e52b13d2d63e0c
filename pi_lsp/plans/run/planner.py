"""Having a read-only model plan a goal, and turning its reply into a plan file."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from pi_lsp import librarian as research, limits
from pi_lsp.agent import Budget, Journal, Message, Outcome, RunFailed, RunRecord, Tool, tool
from pi_lsp.app import plan_mode
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.markdown import make_safe
from pi_lsp.plans.document import compose, files
from pi_lsp.plans.document.plan import Plan, PlanQuestion
from pi_lsp.plans.run import prompts
from pi_lsp.plans.run.reply import PlannerReply, read_reply
from pi_lsp.plans.run.session import PlanSession, describe
from pi_lsp.text import FileEdit, one_line, shorten
from pi_lsp.workspace import Snapshot

_LIBRARIAN_BUDGET = Budget(tool_calls=20, seconds=120)


@dataclass(frozen=True)
class _Brief:
    """What the user wants. `plan` is the file to plan into, if there is one already."""

    goal: str
    questions: Sequence[PlanQuestion]
    plan: Plan | None


async def write_plan(
    ctx: Context, goal: str, name: str | None, given: Sequence[PlanQuestion]
) -> tuple[Plan, list[str]]:
    """Plan `goal`, or plan the file `name` again, in plan mode. Gives the plan, and warnings.

    The answers that are `given` are saved first. If planning fails, the mode is as it was.
    """
    root = ctx.project.root
    brief, was_on = await asyncio.to_thread(
        lambda: (_brief_for(ctx.snapshot, goal, name, given), plan_mode.is_on(root))
    )
    if given:
        brief = await ctx.apply_fresh("Save the answers", partial(_with_answers_saved, brief))
    user_text = " ".join([goal, *(question.answer or "" for question in given)])
    try:
        return await _run_planner(ctx, brief, user_text)
    except BaseException as error:
        if not was_on:
            await asyncio.to_thread(plan_mode.turn_off, root)
        if isinstance(error, Refusal) and given and brief.plan:
            saved = f"Your answers are saved in {brief.plan.file.path}."
            raise Refusal(f"{error} {saved} Run pi.plan.start with that plan.") from error
        raise


def _with_answers_saved(brief: _Brief, snapshot: Snapshot) -> tuple[list[FileEdit], _Brief]:
    plan, edit = _plan_and_edit(snapshot, brief, PlannerReply("", (), ()))
    return [edit] if edit.changes else [], _Brief(brief.goal, plan.questions, plan)


async def _run_planner(ctx: Context, brief: _Brief, user_text: str) -> tuple[Plan, list[str]]:
    root = ctx.project.root
    journal = Journal(root)
    session = await asyncio.to_thread(PlanSession, ctx, main=True)

    def prepare() -> tuple[int | None, list[Message], str]:
        session.warn(_answers_left_behind(ctx.snapshot, brief))
        tree = journal.read()
        _, parent = tree.kickoff(brief.plan.file.path if brief.plan else None)
        return parent, journal.context(tree, parent), _task(session, brief)

    await asyncio.to_thread(plan_mode.turn_on, root)
    parent, context, task = await asyncio.to_thread(prepare)
    tools = _librarian_tools(ctx, session, user_text)
    try:
        outcome = await session.converse(context, task, tools, prompts.PLAN_WRAP_UP)
    except RunFailed as failure:
        raise Refusal(f"{failure}{_partial_work(failure.outcome)}") from failure
    session.warn(outcome.warnings)
    snapshot = ctx.project.workspace.snapshot()
    plan, edit = await asyncio.to_thread(
        lambda: _plan_and_edit(snapshot, brief, _usable_reply(session, outcome))
    )
    await ctx.apply("Write the plan", [edit])

    def record() -> None:
        files.choose(root, edit.path)
        label = files.name_of(edit.path)
        run = RunRecord("plan", parent, brief.goal, outcome.messages, edit.path, kickoff=label)
        session.warn(journal.add(run))

    await asyncio.to_thread(record)
    return plan, session.warnings


def _brief_for(
    snapshot: Snapshot, goal: str, name: str | None, given: Sequence[PlanQuestion]
) -> _Brief:
    """A goal that a plan already has brings that plan's answers, and fills it if it is a draft."""
    plan = files.find_plan(snapshot, name) if name else files.plan_for(snapshot, goal)
    questions = {question.text: question for question in (plan.questions if plan else ())}
    questions |= {new.text: new for new in given if new.answer or new.text not in questions}
    goal = goal or (plan.goal if plan else "")
    return _Brief(goal, [*questions.values()], plan if plan and (name or not plan.steps) else None)


def _answers_left_behind(snapshot: Snapshot, brief: _Brief) -> list[str]:
    """Someone who answers a draft's questions and then rewords the goal should hear of it."""
    with suppress(Refusal):
        draft = None if brief.plan else files.find_plan(snapshot, None)
        if draft and not draft.steps and any(question.answer for question in draft.questions):
            return [
                f"The answers in {draft.file.path} are for another goal, so they were not used."
                " To use them, run pi.plan.start with that plan."
            ]
    return []


def _task(session: PlanSession, brief: _Brief) -> str:
    answered = " ".join(question.answer or "" for question in brief.questions)
    search_hits = session.search_hits(f"{brief.goal} {answered}")
    paths = [*session.paths_named(brief.goal), *(hit.path for hit in search_hits)]
    again = brief.plan is not None and bool(brief.plan.steps)
    so_far = session.excerpt(brief.plan.file.text) if brief.plan else ""
    return prompts.sections(
        ("Rules", session.new_rules(paths)),
        ("Files that a search suggests", describe(search_hits)),
        ("The plan file so far", so_far),
        ("Goal", brief.goal),
        ("Questions put to the user", prompts.answers(brief.questions)),
        ("Task", f"{prompts.PLAN}\n\n{prompts.PLAN_AGAIN}" if again else prompts.PLAN),
    )


def _librarian_tools(ctx: Context, session: PlanSession, user_text: str) -> list[Tool]:
    """Its answers reach the agent that edits, so text straight from the web is never passed on."""

    async def librarian(query: str, library: str | None = None) -> str:
        """Ask a researcher about an outside library or API. It cannot see this repository."""
        if not query.strip():
            raise Refusal("query is empty. Ask a question.")
        limits.check_length("The question", query + (library or ""), limits.QUERY_CHARS)
        consult = await asyncio.to_thread(lambda: research.research_question)
        question = research.Question(query, library, user_text=user_text)
        result = await consult(ctx, question, _LIBRARIAN_BUDGET)
        if result.quoted:
            session.warn([f"The librarian had no answer to: {one_line(query)}"])
            raise Refusal("The librarian has no answer. Plan without it.")
        session.warn(result.warnings)
        return result.answer

    return [tool(librarian)] if ctx.settings.cheap_model else []


def _partial_work(outcome: Outcome) -> str:
    """What a model that failed had found, as sentences for the end of a message."""
    calls = f" Its calls: {shorten(', '.join(outcome.calls))}." if outcome.calls else ""
    return f"{calls} Its last words: {shorten(outcome.text, 2000)}" if outcome.text else calls


def _usable_reply(session: PlanSession, outcome: Outcome) -> PlannerReply:
    """A plan gets previewed. Steps are checked twice, since re-indenting can end a code block."""
    reply = read_reply(make_safe(outcome.text))
    steps = [safe for step in reply.steps if (safe := make_safe(step).strip())]
    if not (steps or reply.questions):
        model = session.chat.model
        raise Refusal(
            f'{model.name} gave no numbered "Plan:" list, so no plan was written.'
            f" Reword the goal, or change {model.setting}. "
            + " ".join([*outcome.warnings, f"It said: {shorten(outcome.text) or 'nothing'}"])
        )
    if not outcome.concluded:
        session.warn(["The model had not finished, so the plan may lack its last steps."])
    return replace(reply, steps=steps)


def _plan_and_edit(snapshot: Snapshot, brief: _Brief, reply: PlannerReply) -> tuple[Plan, FileEdit]:
    """The plan and its edit, against the file as it is now: it may have been edited since."""
    before = brief.plan and files.find_plan(snapshot, brief.plan.file.path)
    plan = before or files.blank_plan(snapshot, brief.goal)
    given = [q for q in brief.questions if not (brief.plan and q in brief.plan.questions)]
    plan = compose.with_questions(plan, [*reply.questions, *given])
    plan = compose.with_findings(plan, reply.findings)
    plan = compose.with_steps(plan, reply.steps)
    return plan, files.edit_to_save(plan, before)
