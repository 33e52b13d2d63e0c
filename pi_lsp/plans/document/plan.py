"""Reading a plan, whoever wrote it: its goal, its questions and its steps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

from pi_lsp.errors import Refusal
from pi_lsp.plans.document.items import BOX, ListItem, Prose, read_blocks
from pi_lsp.text import File, Span, cite, shorten

FORMAT = 1
TEST_WRITTEN = "*(test written)*"

Phase = Literal["step", "test", "code"]
"""A whole step, or one half of a step that is run test-first."""

_FORMAT_COMMENT = re.compile(r"^<!-- pi-lsp plan, format ([0-9]{1,9}) -->", re.I | re.M)
_QUESTIONS_HEADING = re.compile(r"(?:open |clarifying )?questions", re.I)
_STEPS_HEADING = re.compile(r"(?:implementation )?(?:plan|steps)", re.I)
_LEADING_NUMBER = re.compile(r"(?:step\s)?([0-9]{1,9})[.):]\s+", re.I)
_HEADING = re.compile(r"(#{1,6})\s")
_STEP_HEADING = re.compile(
    rf"\s*(?P<marker>#{{1,6}}\s|\*\*)\s*(?P<box>{BOX}|)\s*(?:\*\*)?"
    r"(?P<label>(?:(?P<word>step|task|phase|stage)\s*#?)?(?P<number>[0-9]{1,9}))"
    r"(?:\s?[.):–—-]+(?![0-9])|(?=\s|\*|$))(?:\*\*)?\s*",
    re.I,
)
_BOLD_LEVEL = 7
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
class QuestionBlock:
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
    asked: Sequence[QuestionBlock]
    steps_heading: int | None
    step_marker: str | None = None
    """What opens a step, such as `## ` or `**`, in a plan whose steps are headings."""
    guessed_from: Prose | None = None
    """The heading above the steps, where nothing but their numbers says that they are steps."""

    @property
    def questions(self) -> list[PlanQuestion]:
        return [asked.question for asked in self.asked]

    @property
    def warnings(self) -> list[str]:
        notes = [
            (question.line, f"unanswered question: {question.text}")
            for question in self.questions
            if question.answer is None
        ]
        if heading := self.guessed_from:
            name = shorten(_bare(heading.text), 80)
            guess = f'the list under "{name}" is taken for the steps. If it is not, add "## Steps".'
            notes.append((heading.line, guess))
        for step, item in self.steps.items():
            box = self.file.text[item.box.start : item.box.end]
            if "-" in box or "~" in box:
                notes.append((step.line, f"step {step.id} is marked {box}, which counts as open."))
        return [f"{cite(self.file.path, line)}: {note}" for line, note in notes]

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
                " or run pi.plan.start with that plan."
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


@dataclass(eq=False)
class _Section:
    """A numbered heading, read as an item that holds all below it.

    It `is_named` when it calls itself a step or a task, rather than a phase or a mere number.
    """

    item: ListItem
    marker: str
    level: int
    is_named: bool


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
    plan = Plan(
        file,
        goal=next(titles, PurePosixPath(file.path).stem),
        steps={},
        asked=asked,
        steps_heading=headings[-1] if headings else None,
    )
    checkboxes = _checkbox_steps(lists)
    sections = _sections(file, prose, plan.steps_heading)
    if _are_the_steps(sections, checkboxes, lists):
        items = [section.item for section in sections]
        return replace(plan, steps=_steps(items), step_marker=sections[0].marker)
    if checkboxes:
        return replace(plan, steps=_steps(checkboxes))
    named = [group for group in lists if group.in_steps and group.items]
    items = [item for group in named or lists for item in group.items if item.number is not None]
    above = (it for it in reversed(prose) if it.line < items[0].line and _level(it.text))
    heading = next(above, None) if items and not named else None
    is_subheading = heading is not None and heading.text.startswith("##")
    return replace(plan, steps=_steps(items), guessed_from=heading if is_subheading else None)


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


def _questions(group: _ItemGroup) -> Iterator[QuestionBlock]:
    """Options lie beneath their question, or follow a line that ends in a question mark."""
    if group.lead and group.items and _bare(group.lead.text).endswith("?"):
        yield _question_block(
            group.lead.text, group.lead.line, group.items, group.items[-1].last_line
        )
        return
    for item in group.items:
        if item.boxed and not item.children and item.text.endswith("?"):
            answer = "Yes" if item.done else None
            yield QuestionBlock(PlanQuestion(item.text, (), answer, item.line), (), item.last_line)
        elif item.children or not item.boxed:
            yield _question_block(item.text, item.line, item.children, item.last_line)


def _question_block(
    text: str, line: int, items: Sequence[ListItem], last_line: int
) -> QuestionBlock:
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
    return QuestionBlock(question, options, last_line)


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


def _level(line: str) -> int | None:
    heading = _HEADING.match(line)
    return len(heading[1]) if heading else None


def _sections(file: File, prose: Sequence[Prose], steps_heading: int | None) -> list[_Section]:
    """The outermost headings such as "Step 1: …". A bare "1. …" counts only below "Steps"."""
    sections: list[_Section] = []
    current: _Section | None = None
    scope: int | None = None
    for block in prose:
        level = _level(block.text)
        section = _section_at(file, block.line, scope is not None and (level or 9) > scope)
        if block.line == steps_heading:
            scope = level or 0
        elif level and scope is not None and level <= scope:
            scope = None
        level = section.level if section else level
        if current and level and level <= current.level:
            current.item.last_line = _last_text_before(file, block.line)
            current = None
        if section and not current:
            sections.append(current := section)
    if current:
        current.item.last_line = _last_text_before(file, len(file.lines) + 1)
    return sections


def _section_at(file: File, line: int, below_steps: bool) -> _Section | None:
    text = file.lines.text(line).rstrip()
    match = _STEP_HEADING.match(text)
    if not match or not (match["word"] or below_steps):
        return None
    marker = match["marker"].strip()
    if marker == "**" and text.count("**") == 2:
        text = text.removesuffix("**")
    first = match.end() if text[match.end() :] else match.start("label")
    start = file.lines.span(line).start
    item = ListItem(
        line=line,
        indent=0,
        number=int(match["number"]),
        box=Span(start + match.start("box"), start + match.end("box")),
        done="x" in match["box"].lower(),
        text=text[first:],
        span=Span(start + first, start + len(text)),
        last_line=line,
    )
    is_named = (match["word"] or "").lower() in ("step", "task")
    if marker == "**":
        return _Section(item, marker, _BOLD_LEVEL, is_named)
    return _Section(item, f"{marker} ", len(marker), is_named)


def _last_text_before(file: File, line: int) -> int:
    return next(n for n in range(line - 1, 0, -1) if file.lines.text(n).strip())


def _are_the_steps(
    sections: Sequence[_Section], checkboxes: Sequence[ListItem], lists: Sequence[_ItemGroup]
) -> bool:
    """Whether numbered headings are the steps, and not mere titles over lists of steps."""
    holder = {n: it for it in sections for n in range(it.item.line, it.item.last_line + 1)}
    listed = [(group, item) for group in lists for item in group.items if item.is_counted]
    if not sections or any(group.in_steps and item.line not in holder for group, item in listed):
        return False
    if any(section.item.boxed for section in sections):
        return True
    if all(section.is_named for section in sections):
        return len({holder[it.line] for it in checkboxes if it.line in holder}) < len(sections)
    return not checkboxes and not any(item.line in holder for _, item in listed)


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
