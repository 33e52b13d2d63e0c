"""Actions on steps, options and todos, and warnings on unanswered questions."""

from collections.abc import Iterator, Sequence

from pi_lsp.app import plan_mode
from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.plans.document import compose, todos
from pi_lsp.plans.document.files import NOTE_CHARS
from pi_lsp.plans.document.plan import Plan, Step, read_plan
from pi_lsp.text import File, FileEdit, Finding, Replace, Span


def findings(document: Document) -> Iterator[Finding]:
    file = document.file
    if not (_is_readable(document) and plan_mode.is_plan(file.path)):
        return
    try:
        questions = read_plan(file).questions
    except Refusal as refusal:
        yield Finding(file.lines.span(1), str(refusal), "error", "plan")
        return
    for question in questions:
        if question.answer is None:
            message = "Unanswered question. Tick an option, or type after “Other:”."
            yield Finding(file.lines.span(question.line), message, "warning", "plan")


def actions(document: Document, selection: Span) -> list[Action]:
    file = document.file
    if not _is_readable(document):
        return []
    if plan_mode.is_todo_list(file.path):
        return list(_todo_actions(file, _selected_lines(file, selection)))
    if not plan_mode.is_plan(file.path):
        return []
    try:
        plan = read_plan(file)
    except Refusal:
        return []
    return list(_plan_actions(plan, file.lines.line_at(selection.start)))


def _is_readable(document: Document) -> bool:
    return document.inside and len(document.file.text) <= NOTE_CHARS


def _selected_lines(file: File, selection: Span) -> range:
    last = max(selection.start, selection.end - 1)
    return range(file.lines.line_at(selection.start), file.lines.line_at(last) + 1)


def _todo_actions(file: File, lines: range) -> Iterator[Action]:
    items = [item for item in todos.checkboxes(file) if item.line in lines]
    if items:
        what = "todo" if len(items) == 1 else f"{len(items)} todos"
        toggles = [item.mark(not item.done) for item in items]
        yield _editing(f"Toggle {what}", file, toggles)
        yield _editing(f"Remove {what}", file, [todos.removal(file, item) for item in items])


def _plan_actions(plan: Plan, line: int) -> Iterator[Action]:
    here = {"plan": plan.file.path}
    for step, item in plan.steps.items():
        if item.line <= line <= item.last_line:
            yield from _step_actions(plan, step)
            return
    for asked in plan.asked:
        for option in asked.options:
            if option.line == line and not option.done:
                choice = [other.mark(other is option) for other in asked.options]
                yield _editing("Choose this answer", plan.file, choice)
    if pending := [step for step in plan.steps if not step.done]:
        run = Run("pi.plan.execute", {**here, "step": pending[0].id})
        yield Action(f"Run the next step ({pending[0].id})", run)
    answered = any(question.answer for question in plan.questions)
    title = "Plan again" if plan.steps else "Plan this"
    if answered:
        title += " with these answers"
    yield Action(title, Run("pi.plan.start", here))
    yield Action("Ask clarifying questions", Run("pi.clarify", {"text": plan.goal, **here}))


def _step_actions(plan: Plan, step: Step) -> Iterator[Action]:
    def running(title: str, **options: bool) -> Action:
        arguments = {"step": step.id, "plan": plan.file.path, **options}
        return Action(title, Run("pi.plan.execute", arguments))

    if not step.done:
        if step.test_written:
            yield running(f"Run step {step.id}: make its test pass")
        else:
            yield running(f"Run step {step.id}")
            yield running(f"Write the failing test for step {step.id} first", testFirst=True)
        yield running(f"Preview step {step.id}", dryRun=True)
    title = f"Mark step {step.id} as {'not done' if step.done else 'done'}"
    yield _editing(title, plan.file, compose.mark_step(plan, step, not step.done))


def _editing(title: str, file: File, changes: Sequence[Replace]) -> Action:
    return Action(title, lambda: [FileEdit.change(file, *changes)])
