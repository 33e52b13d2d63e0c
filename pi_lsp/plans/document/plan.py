"""Reading a plan, whoever wrote it: its goal, its questions and its steps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from pi_lsp.errors import Refusal
from pi_lsp.plans.document.items import ListItem, Prose, read_blocks
from pi_lsp.text import File, cite

FORMAT = 1
TEST_WRITTEN = "*(test written)*"

Phase = Literal["step", "test", "code"]
"""A whole step, or one half of a step that is run test-first."""

_FORMAT_COMMENT = re.compile(r"^<!-- pi-lsp plan, format ([0-9]{1,9}) -->", re.I | re.M)
_QUESTIONS_HEADING = re.compile(r"(?:open |clarifying )?questions", re.I)
_STEPS_HEADING = re.compile(r"(?:implementation )?(?:plan|steps)", re.I)
_LEADING_NUMBER = re.compile(r"(?:step\s)?([0-9]{1,9})[.):]\s+", re.I)
_FREE_TEXT = re.compile(r"(?:other|answer)\s?:\s*", re.I)


@dataclass(frozen=True)
class Step:
    """A plan's step. `test_written` holds between the two halves of a test-first run."""

    id: int
    text: str
    done: bool
    line: int
    test_written: bool


@dataclass(frozen=True)
class ClarifyingQuestion:
    """A question for the user. An open one has no options."""

    text: str
    options: Sequence[str] = ()


@dataclass(frozen=True)
class PlanQuestion(ClarifyingQuestion):
    """A question that is in a plan, or on its way there."""

    answer: str | None = None
    line: int = 0


@dataclass(frozen=True)
class Asked:
    """A question with the lines that it takes up."""

    question: PlanQuestion
    options: Sequence[ListItem]
    last_line: int


@dataclass(frozen=True)
class Plan:
    """A plan file as it was read, with the list item that holds each step."""

    file: File
    goal: str
    steps: Mapping[Step, ListItem]
    asked: Sequence[Asked]
    steps_heading: int | None

    @property
    def questions(self) -> list[PlanQuestion]:
        return [asked.question for asked in self.asked]

    @property
    def warnings(self) -> list[str]:
        return [
            f"{cite(self.file.path, question.line)}: unanswered question: {question.text}"
            for question in self.questions
            if question.answer is None
        ]

    def source(self, step: Step) -> str:
        """The step as it is written, with everything beneath it."""
        lines = range(step.line, self.steps[step].last_line + 1)
        return "\n".join(map(self.file.lines.text, lines))

    def step_to_run(self, step_id: int | None) -> Step:
        """The step with that id, or else the first that is not done."""
        path = self.file.path
        if not self.steps:
            raise Refusal(
                f"{path} has no steps. Write them as `1. [ ] text`,"
                f" or have them planned with `pi-lsp plan start --plan {path}`."
            )
        if step_id is None:
            if pending := [step for step in self.steps if not step.done]:
                return pending[0]
            raise Refusal(f"Every step of {path} is done. Add a step, or start another plan.")
        by_id = {step.id: step for step in self.steps}
        if step_id not in by_id:
            known = ", ".join(map(str, by_id))
            raise Refusal(f"{path} has no step {step_id}. Its steps are {known}.")
        if by_id[step_id].done:
            raise Refusal(f"Step {step_id} of {path} is done. Clear its box to run it again.")
        return by_id[step_id]


@dataclass
class _ItemGroup:
    """Items with no prose between them. `lead` is the line before them."""

    lead: Prose | None
    in_questions: bool
    in_steps: bool
    items: list[ListItem] = field(default_factory=list)


def read_plan(file: File) -> Plan:
    if (stated := _FORMAT_COMMENT.search(file.text)) and int(stated[1]) > FORMAT:
        raise Refusal(f"{file.path} is in plan format {stated[1]}. Upgrade pi-lsp to read it.")
    blocks = read_blocks(file)
    prose = [block for block in blocks if isinstance(block, Prose)]
    titles = (block.text.lstrip("#").strip() for block in prose if block.text.startswith("# "))
    headings = [block.line for block in prose if _STEPS_HEADING.fullmatch(_bare(block.text))]
    lists = _lists(blocks)
    asked = [question for group in lists if group.in_questions for question in _questions(group)]
    taken = {line for one in asked for line in range(one.question.line, one.last_line + 1)}
    for group in lists:
        group.items = [item for item in group.items if item.line not in taken]
    return Plan(
        file,
        goal=next(titles, PurePosixPath(file.path).stem),
        steps=_steps(_checkbox_steps(lists) or _numbered_steps(lists)),
        asked=asked,
        steps_heading=headings[-1] if headings else None,
    )


def _bare(text: str) -> str:
    return text.strip("#*_: \t")


def _lists(blocks: Sequence[ListItem | Prose]) -> list[_ItemGroup]:
    lists = [_ItemGroup(None, in_questions=False, in_steps=False)]
    for block in blocks:
        if isinstance(block, ListItem):
            lists[-1].items.append(block)
            continue
        name = _bare(block.text)
        questions, steps = _QUESTIONS_HEADING.fullmatch(name), _STEPS_HEADING.fullmatch(name)
        if questions or steps or (block.text.startswith("#") and not name.endswith("?")):
            lists.append(_ItemGroup(block, bool(questions), bool(steps)))
        else:
            lists.append(_ItemGroup(block, lists[-1].in_questions, lists[-1].in_steps))
    return lists


def _questions(group: _ItemGroup) -> Iterator[Asked]:
    """Options lie beneath their question, or follow a line that ends in a question mark."""
    if group.lead and group.items and _bare(group.lead.text).endswith("?"):
        yield _asked(group.lead.text, group.lead.line, group.items, group.items[-1].last_line)
        return
    for item in group.items:
        if item.boxed and not item.children and item.text.endswith("?"):
            answer = "Yes" if item.done else None
            yield Asked(PlanQuestion(item.text, (), answer, item.line), (), item.last_line)
        elif item.children or not item.boxed:
            yield _asked(item.text, item.line, item.children, item.last_line)


def _asked(text: str, line: int, items: Sequence[ListItem], last_line: int) -> Asked:
    """Whatever is typed after "Other:" or "Answer:" counts, ticked or not."""
    options = [item for item in items if item.boxed and not _FREE_TEXT.match(item.text)]
    typed = [
        " ".join([item.text[free.end() :], *item.wrapped]).strip()
        for item in items
        if (free := _FREE_TEXT.match(item.text))
    ]
    answer = "; ".join(filter(None, [*(item.text for item in options if item.done), *typed]))
    text = text.lstrip("#").strip()
    if text.startswith("**") and text.endswith("**"):
        text = text[2:-2]
    question = PlanQuestion(text, tuple(item.text for item in options), answer or None, line)
    return Asked(question, options, last_line)


def _checkbox_steps(lists: Sequence[_ItemGroup]) -> list[ListItem]:
    """The outermost checkboxes, and the numbered items that were added among them without one."""
    steps: list[ListItem] = []
    for group in lists:
        numbered = any(item.boxed and item.number is not None for item in group.items)
        waiting, outer = list(group.items), set(group.items)
        for item in waiting:
            if item.boxed or (numbered and item.number is not None and item in outer):
                steps.append(item)
            else:
                waiting += item.children
    return sorted(steps, key=lambda item: item.line)


def _numbered_steps(lists: Sequence[_ItemGroup]) -> list[ListItem]:
    """In a plan with no checkbox: the numbered list under "Steps", or else every one."""
    chosen = [group for group in lists if group.in_steps and group.items] or lists
    return [item for group in chosen for item in group.items if item.number is not None]


def _steps(items: Sequence[ListItem]) -> dict[Step, ListItem]:
    """Ids are the numbers as written if each step has its own, and otherwise positions."""
    numbers, texts = [], []
    for item in items:
        leading = _LEADING_NUMBER.match(item.text)
        numbers.append(int(leading[1]) if leading else item.number or 0)
        first = item.text[leading.end() if leading else 0 :].replace(f" {TEST_WRITTEN}", "")
        texts.append(" ".join([first, *item.wrapped]))
    if len({0, *numbers}) <= len(items):
        numbers = list(range(1, len(items) + 1))
    return {
        Step(number, text, item.done, item.line, TEST_WRITTEN in item.text): item
        for number, text, item in zip(numbers, texts, items, strict=True)
    }
