"""Having a read-only model plan a goal, and turning its reply into a plan file."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pi_lsp.agent import Journal, Message, Run, Tool, shorten
from pi_lsp.errors import Refusal
from pi_lsp.markdown import make_safe
from pi_lsp.plans import compose, files, prompts
from pi_lsp.plans.bench import Bench, describe
from pi_lsp.plans.document import Plan
from pi_lsp.plans.records import PlanQuestion
from pi_lsp.plans.reply import Reply, read_reply
from pi_lsp.text import FileEdit, RelPath
from pi_lsp.workspace import Snapshot


@dataclass(frozen=True)
class Brief:
    """What the user wants. `plan` is the file to plan into, if there is one already."""

    goal: str
    questions: Sequence[PlanQuestion]
    plan: Plan | None


@dataclass(frozen=True)
class Proposal:
    brief: Brief
    reply: Reply
    parent: int | None
    messages: Sequence[Message]

    def written(self, snapshot: Snapshot) -> tuple[Plan, FileEdit]:
        """The plan and its edit, against the file as it is now: it may have been edited since."""
        brief = self.brief
        before = brief.plan and files.find_plan(snapshot, brief.plan.file.path)
        plan = before or files.blank_plan(snapshot, brief.goal)
        given = [q for q in brief.questions if not (brief.plan and q in brief.plan.questions)]
        plan = compose.with_questions(plan, [*self.reply.questions, *given])
        plan = compose.with_findings(plan, self.reply.findings)
        plan = compose.with_steps(plan, self.reply.steps)
        return plan, files.saving(plan, before)

    def as_run(self, path: RelPath) -> Run:
        label = files.name_of(path)
        return Run("plan", self.parent, self.brief.goal, self.messages, plan=path, kickoff=label)


def brief_for(
    snapshot: Snapshot, goal: str | None, name: str | None, given: Sequence[PlanQuestion]
) -> Brief:
    """A goal that a plan already has brings that plan's answers, and fills it if it is a draft."""
    plan = files.find_plan(snapshot, name) if name else files.plan_for(snapshot, goal or "")
    questions = {question.text: question for question in (plan.questions if plan else ())}
    questions |= {new.text: new for new in given if new.answer or new.text not in questions}
    goal = goal or (plan.goal if plan else "")
    return Brief(goal, [*questions.values()], plan if plan and (name or not plan.steps) else None)


def answers_left_behind(snapshot: Snapshot, brief: Brief) -> list[str]:
    """Someone who answers a draft's questions and then rewords the goal should hear of it."""
    with suppress(Refusal):
        draft = None if brief.plan else files.find_plan(snapshot, None)
        if draft and not draft.steps and any(question.answer for question in draft.questions):
            return [
                f"The answers in {draft.file.path} are for another goal, so they were not used."
                f" To use them, run `pi-lsp plan start --plan {draft.file.path}`."
            ]
    return []


async def propose(bench: Bench, brief: Brief, tools: Sequence[Tool]) -> Proposal:
    """`tools` join the code tools, and none of them may write."""
    journal = Journal(bench.snapshot.root)
    tree = await asyncio.to_thread(journal.read)
    _, parent = tree.kickoff(brief.plan.file.path if brief.plan else None)
    context = await asyncio.to_thread(journal.context, tree, parent)
    task = await asyncio.to_thread(_task, bench, brief)
    outcome = await bench.converse(context, task, tools, prompts.PLAN_WRAP_UP)
    bench.warn(outcome.warnings)
    reply = await asyncio.to_thread(_safe_reply, outcome.text)
    if not (reply.steps or reply.questions):
        raise Refusal(
            f'{bench.chat.model.name} gave no numbered "Plan:" list, so no plan was written.'
            f" Reword the goal, or change {bench.chat.model.setting}. "
            + " ".join([*outcome.warnings, f"It said: {shorten(outcome.text) or 'nothing'}"])
        )
    return Proposal(brief, reply, parent, outcome.messages)


def _task(bench: Bench, brief: Brief) -> str:
    answered = " ".join(question.answer or "" for question in brief.questions)
    leads = bench.leads(f"{brief.goal} {answered}")
    paths = [*bench.paths_named(brief.goal), *(hit.path for hit in leads)]
    again = brief.plan is not None and bool(brief.plan.steps)
    so_far = bench.excerpt(brief.plan.file.text) if brief.plan else ""
    return prompts.sections(
        ("Rules", bench.new_rules(paths)),
        ("Files that a search suggests", describe(leads)),
        ("The plan file so far", so_far),
        ("Goal", brief.goal),
        ("Questions put to the user", prompts.answers(brief.questions)),
        ("Task", prompts.PLAN + f"\n\n{prompts.PLAN_AGAIN}" * again),
    )


def _safe_reply(text: str) -> Reply:
    """A plan gets previewed. Steps are checked twice, since re-indenting can end a code block."""
    reply = read_reply(make_safe(text))
    return replace(reply, steps=[safe for step in reply.steps if (safe := make_safe(step).strip())])
