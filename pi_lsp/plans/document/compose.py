"""Writing into a plan. Every change keeps the text that the user typed."""

from collections.abc import Sequence

from pi_lsp.errors import Refusal
from pi_lsp.plans.document.items import insert_after, last_text_line
from pi_lsp.plans.document.plan import (
    FORMAT,
    TEST_WRITTEN,
    Plan,
    PlanQuestion,
    QuestionBlock,
    Step,
    read_plan,
)
from pi_lsp.text import File, FileEdit, RelPath, Replace, Span, one_line, split_lines


def title_of(goal: str) -> str:
    return one_line(_lines(goal)[0])


def new_plan(path: RelPath, goal: str) -> Plan:
    rest = _quoted("\n".join(_lines(goal)[1:]))
    comment = f"<!-- pi-lsp plan, format {FORMAT} -->"
    paragraphs = (f"# {title_of(goal)}", "\n".join(rest), comment, "## Steps")
    return read_plan(File(path, "\n\n".join(filter(None, paragraphs)) + "\n"))


def with_questions(plan: Plan, questions: Sequence[PlanQuestion]) -> Plan:
    """Add the questions that are new, and record the answers to those that are there."""
    known = {asked.question.text: asked for asked in plan.asked}
    changes: list[Replace] = []
    lines: list[str] = []
    for text, question in {one_line(question.text): question for question in questions}.items():
        if text not in known:
            lines += _question_lines(question)
        elif question.answer and one_line(question.answer) != known[text].question.answer:
            changes += _answer_changes(plan.file, known[text], one_line(question.answer))
    plan = _changed(plan, *changes)
    if lines and plan.asked:
        return _changed(plan, insert_after(plan.file, plan.asked[-1].last_line, lines))
    return _with_section(plan, "Questions", lines)


def with_findings(plan: Plan, findings: str) -> Plan:
    """Quoted, so that no list or heading in them is taken for the plan's own."""
    return _with_section(plan, "Findings", _quoted(findings))


def with_steps(plan: Plan, texts: Sequence[str]) -> Plan:
    """Put new steps after the finished ones. The unfinished ones stay behind, quoted."""
    if not texts:
        return plan
    finished = [step.id for step in plan.steps if step.done]
    numbered = enumerate(texts, max(finished, default=0) + 1)
    lines = [line for n, text in numbered for line in _step_lines(n, text, plan.step_marker)]
    after = max((item.last_line for item in plan.steps.values()), default=plan.steps_heading)
    if after is None:
        after, lines = last_text_line(plan.file), ["## Steps", "", *lines]
    quotes = [
        change for step in plan.steps if not step.done for change in _quote_as_replaced(plan, step)
    ]
    revised = _changed(plan, *quotes, insert_after(plan.file, after, ["", *lines]))
    if len(revised.steps) <= len(finished):
        raise Refusal(f"{plan.file.path} has a code block or comment that is left open. Close it.")
    return revised


def mark_step(plan: Plan, step: Step, done: bool) -> list[Replace]:
    """The changes that tick or clear a step. Steps without a box get one, and so remain steps."""
    item = plan.steps[step]
    changes = [other.mark(False) for other in plan.steps.values() if not other.boxed]
    changes = [change for change in changes if change.span != item.box] + [item.mark(done)]
    if step.test_written:
        changes.append(Replace(item.span, item.text.replace(f" {TEST_WRITTEN}", "")))
    return changes


def mark_test_written(plan: Plan, step: Step) -> list[Replace]:
    end = plan.steps[step].span.end
    return [Replace(Span(end, end), f" {TEST_WRITTEN}")]


def _changed(plan: Plan, *changes: Replace) -> Plan:
    if not changes:
        return plan
    return read_plan(File(plan.file.path, FileEdit.change(plan.file, *changes).after))


def _with_section(plan: Plan, heading: str, lines: list[str]) -> Plan:
    """Above the steps' heading, or at the end of a plan that has none."""
    if not lines:
        return plan
    section = [f"## {heading}", "", *lines]
    if plan.steps_heading:
        return _changed(plan, insert_after(plan.file, plan.steps_heading - 1, [*section, ""]))
    return _changed(plan, insert_after(plan.file, last_text_line(plan.file), ["", *section]))


def _question_lines(question: PlanQuestion) -> list[str]:
    answer = one_line(question.answer or "")
    options = [one_line(option) for option in question.options if option.strip()]
    typed = "[ ] Other:" if not answer or answer in options else f"[x] Other: {answer}"
    return [
        f"- **{one_line(question.text)}**",
        *(f"  - [{'x' if option == answer else ' '}] {option}" for option in options),
        f"  - {typed}",
    ]


def _answer_changes(file: File, asked: QuestionBlock, answer: str) -> list[Replace]:
    changes = [option.mark(option.text == answer) for option in asked.options]
    if answer not in asked.question.options:
        indent = " " * (asked.options[0].indent if asked.options else 2)
        changes.append(insert_after(file, asked.last_line, [f"{indent}- [x] Other: {answer}"]))
    return changes


def _step_lines(number: int, text: str, heading: str | None) -> list[str]:
    """A list item, or a section in a plan whose steps open with `heading`."""
    first, *rest = _lines(text)
    if heading:
        title = f"{heading}[ ] Step {number}: {first}{'**' if heading == '**' else ''}"
        details = _quoted("\n".join(rest))
        return [title, "", *details, ""] if details else [title, ""]
    marker = f"{number}. "
    return [f"{marker}[ ] {first}", *((" " * len(marker) + line).rstrip() for line in rest)]


def _quote_as_replaced(plan: Plan, step: Step) -> list[Replace]:
    lines = range(step.line, plan.steps[step].last_line + 1)
    starts = {line: plan.file.lines.span(line).start for line in lines}
    return [
        Replace(Span(start, start), "> Replaced: " if line == step.line else "> ")
        for line, start in starts.items()
    ]


def _quoted(text: str) -> list[str]:
    return [f"> {line}".rstrip() for line in _lines(text)]


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in split_lines(text.replace("\0", "").strip())]
