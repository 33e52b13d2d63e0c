"""The plan and reply parsers, on case tables and on noise."""

from textwrap import dedent

import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.errors import Refusal
from pi_lsp.plans.document import compose, todos
from pi_lsp.plans.document.plan import PlanQuestion, read_plan
from pi_lsp.plans.run.reply import read_reply
from pi_lsp.text import File, FileEdit

PATH = ".pi/plans/p.md"


def plan_of(text):
    return read_plan(File(PATH, text))


def steps_of(text):
    return [(step.id, step.text, step.done) for step in plan_of(text).steps]


@pytest.mark.parametrize(
    "text",
    [
        "1. [x] A\n2. [ ] B\n",
        "1) [X] A\r\n\r\n\r\n2) [ ] B  \r\n",
        "1. [x] A\r2. [ ] B",
        "- [x] A\n* [ ] B\n",
        "- [x] 1. A\n- [ ] 2. B\n",
        "- [x] Step 1: A\n- [ ] STEP 2: B\n",
        "1. [x] A\n1. [ ] B\n",
        "1. [x] A\n2. B\n",
        "-[x] A\n+ []\tB\n- [ ]\n",
        "- [x] A\n- [\u00a0] B\n",
        "    1. [x] A\n    2. [ ] B\n",
        "1. [x] A\n  - [ ] a detail\n2. [ ] B\n\n\tmore\n",
        "- Phase one\n  - [x] A\n- Phase two\n  - [ ] B\n",
        "Background:\n1. a fact\n\n## STEPS\n1. [x] A\n2. [ ] B\nA note.\n",
        "```\n1. [ ] code\n```\n1. [x] A\n<!--\n- [ ] hidden\n-->\n2. [ ] B\n> 3. [ ] quoted\n",
        "1. [x] A\n   ```\n   never closed\n2. [ ] B\n- [x](link)\n",
        "## Questions\n- Why?\n  - [ ] So\n## Plan\n1. [x] A\n2. [ ] B\n",
        "- [x] A\n- [/] B\n",
        "# Hives\n## Risks\n1. Rain\n2. Wasps\n## [x] Step 1: A\nAt dusk.\n## Step 2: B\n1. z\n",
        "### [X] TASK 1 - A\r\n- [ ] a detail\r\n\r\n### Task 2 — B\r\n## Checks\r\n- [ ] z\r\n",
        "## 1. Why\n## Steps\n### [x] 1. A\n#### 1. z\n### 2) B\n## 3. Risks\n",
        "**[x] Step 1: A**\nText.\n\n**Step 2:** B\n",
        "## [x] Phase 1: A\n- a note\n## Phase 2: B\n```\n## Phase 3: code\n```\n",
        "## Step 1: One\n- [x] A\n## Step 2: Two\n- [ ] B\n",
        "## Step 1 was hard\n## Steps\n1. [x] A\n2. [ ] B\n",
        "1. [x] A\n## Open questions\n- Why?\n  - [ ] So\n2. [ ] B\n",
    ],
)
def test_steps_as_people_write_them(text):
    assert steps_of(text) == [(1, "A", True), (2, "B", False)]


HIVES = (
    "# Hives\n\n## Risks\n\n1. Rain\n\n## Step 1: Close\n\nAt dusk.\n\n## Step 2: Load\n\nStrap.\n"
)


@pytest.mark.parametrize(
    "text",
    [
        HIVES,
        HIVES.replace("## Step 1: Close", "**Step 1: Close**").replace(
            "## Step 2: Load", "**Step 2: Load**"
        ),
    ],
)
def test_steps_that_are_headings_are_run_ticked_and_planned_again(text):
    plan = plan_of(text)
    first = plan.step_to_run(None)
    assert (first.text, plan.warnings) == ("Close", [])
    assert plan.source(first).endswith("\n\nAt dusk.")
    tested = plan_of(FileEdit.change(plan.file, *compose.mark_test_written(plan, first)).after)
    first = tested.step_to_run(None)
    assert (first.text, first.test_written) == ("Close", True)
    ticked = FileEdit.change(tested.file, *compose.mark_step(tested, first, True)).after
    assert ticked == text.replace("Step 1", "[x] Step 1").replace("Step 2", "[ ] Step 2")
    again = compose.with_steps(plan_of(ticked), ["Carry\n- [ ] with care\n# Step 9: z", "Open"])
    assert steps_of(again.file.text) == [
        (1, "Close", True),
        (2, "Carry", False),
        (3, "Open", False),
    ]
    assert "> Strap." in again.file.text


def test_phases_over_numbered_lists_are_only_titles():
    assert steps_of("## Phase 1\n1. A\n## Phase 2\n2. B\n") == [(1, "A", False), (2, "B", False)]


def test_a_guess_and_a_mark_that_may_mean_cancelled_are_pointed_out():
    assert 'p.md:2: the list under "Risks"' in plan_of("# Hives\n## Risks\n1. Rain\n").warnings[0]
    assert plan_of("# Hives\n1. Close\n").warnings == []
    assert "step 1 is marked [-]" in plan_of("- [-] Close\n- [/] Load\n").warnings[0]


@pytest.mark.parametrize("mark", "/-~>")
def test_a_todo_with_another_mark_is_open_and_can_be_ticked(mark):
    file = File(".pi/todo.md", f"- [{mark}] Mend\n- [ ] Tar\n- [{mark}](link)\n- [1] A source\n")
    assert [(it.text, it.done) for it in todos.read_todos(file)] == [
        ("Mend", False),
        ("Tar", False),
    ]
    assert todos.toggle(file, 1, False) == []
    assert FileEdit.change(file, *todos.toggle(file, 1, None)).after.startswith("- [x] Mend\n")


def test_a_step_keeps_its_written_number_and_its_wrapped_lines():
    assert steps_of("2. [ ] A\n   goes on\n5. [ ] B\n") == [
        (2, "A goes on", False),
        (5, "B", False),
    ]


def test_ticking_in_a_plan_without_boxes_keeps_the_other_steps():
    plan = plan_of("Facts:\n1. old\n\nPlan:\n1. A\n\nThen:\n2. B\n")
    ticked = FileEdit.change(plan.file, *compose.mark_step(plan, next(iter(plan.steps)), True))
    assert ticked.after == "Facts:\n1. old\n\nPlan:\n1. [x] A\n\nThen:\n2. [ ] B\n"


@pytest.mark.parametrize(
    ("section", "answer"),
    [
        ("- **Which?**\n  - [ ] A\n  - [ ] B\n  - [ ] Other:\n", None),
        ("- **Which?**\n  - [ ] A\n  - [ ] B\n  - [x] Other:\n", None),
        ("- **Which?**\n  - [ ] A\n  - [X] B\n", "B"),
        ("1. Which?\n\t- [x] A\n\t- [x] B\n", "A; B"),
        ("- Which?\n  - [ ] A\n  - [ ] B\n  - [ ] other: C,\n    or D\n", "C, or D"),
        ("### Which?\n\n- [x] A\n- [ ] B\n", "A"),
        ("**Which?**\n- [ ] A\n- [ ] B\n- Answer: C\n", "C"),
    ],
)
def test_answers_as_people_give_them(section, answer):
    plan = plan_of(f"## QUESTIONS\n\n{section}\n## Steps\n1. [ ] Go\n")
    assert [(q.text, q.options, q.answer) for q in plan.questions] == [
        ("Which?", ("A", "B"), answer)
    ]
    assert [step.text for step in plan.steps] == ["Go"]


@pytest.mark.parametrize(
    "reply",
    [
        "Plan:\n1. A\n2. B",
        "Found:\n1. x\n2. y\n\n**Plan:**\n\n1) A\n\n2) B\n\nThat is all.",
        "## Implementation Plan\r\n1. [ ] A\r\n2. [ ] B\r\n## Risks\r\n1. z",
        "PLAN:\n1. A\n2. B\nRisks:\n1. z\n2. z\n3. z",
        "Plan:\n1. A\n2. B\n\nTest plan:\n1. run it",
        "Plan:\n1. a draft\n\nOn reflection:\n\nPlan:\n1. A\n2. B",
        "Here is my plan for the change:\n\nStep 1: A\nStep 2: B",
        "Plan: two steps\n  1. A\n  1. B",
        pytest.param("I read the code. " * 50 + "Plan:\n1. A\n2. B", id="after a paragraph"),
        "Plan: 1. A\n2. B",
        "### Plan\n### 1. A\n### 2. B",
        "Plan:\n**1.** A\n**2.** B",
        "Plan:\n- [ ] 1. A\n- [ ] 2. B",
        "Plan:\n- A\n- B\n\nDone.",
        "```markdown\nPlan:\n1. A\n2. B\n```\n1. z",
        "Plan:\n1. A\n2. B\n\nA plan file looks so:\n```\nPlan:\n1. z\n```",
    ],
)
def test_the_plan_list_is_found_in_a_reply(reply):
    assert list(read_reply(reply).steps) == ["A", "B"]


@pytest.mark.parametrize("reply", ["", "I have no plan.", "Files:\n1. a.py\n2. b.py", "Plan:\n\n"])
def test_other_lists_are_not_a_plan(reply):
    assert not read_reply(reply).steps


def test_details_stay_beneath_their_step_and_questions_become_checkboxes():
    reply = read_reply(
        dedent("""\
        Retries live in net.py.
        - [ ] not a step

        Questions:
        - How often?
          - Three times
          - For ever

        Plan:
        1. Add `retry`
           1. count
           2. wait
        ```python
        3. + 4
        ```
        2. Test it
        - [ ] the happy path
        """)
    )
    plan = compose.with_questions(compose.new_plan(PATH, "Retry"), reply.questions)
    plan = compose.with_steps(compose.with_findings(plan, reply.findings), reply.steps)
    assert [step.text for step in plan.steps] == ["Add `retry`", "Test it"]
    assert "3. + 4" in plan.source(next(iter(plan.steps)))
    assert [(q.text, q.options) for q in plan.questions] == [
        ("How often?", ("Three times", "For ever"))
    ]


FRAGMENTS = [
    *("- ", "1. ", "2) ", "[ ] ", "[x] ", "[", "]", "  ", "\t", "\n", "\n", "\n", "\r\n", "\r"),
    *(
        "# ",
        "## Questions",
        "## Steps",
        "Step 1: ",
        "[/] ",
        "Plan:",
        "Other:",
        "why?",
        "**",
        "```",
        "<!--",
        "-->",
    ),
    *("> ", "a", "9" * 30, "²", "😀", "\f", "\u2028", "\x85", "\ufeff", " *(test written)*"),
]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
fuzz = settings(max_examples=300)


@pytest.mark.slow
@fuzz
@given(noise)
def test_ticking_any_step_of_any_text_changes_that_step_alone(text):
    plan = plan_of(text)
    assert len({step.id for step in plan.steps}) == len(plan.steps)
    for chosen in plan.steps:
        after = FileEdit.change(plan.file, *compose.mark_step(plan, chosen, True)).after
        assert [(step.id, step.done) for step in plan_of(after).steps] == [
            (step.id, step.done or step is chosen) for step in plan.steps
        ]


@pytest.mark.slow
@fuzz
@given(noise, noise, noise, noise)
def test_no_goal_question_or_reply_can_forge_a_step(goal, question, findings, step):
    reply = read_reply(f"{findings}\n\nPlan:\n1. a{step}")
    plan = compose.new_plan(PATH, f"a{goal}")
    plan = compose.with_questions(plan, [PlanQuestion(f"a{question}", [question, goal], step)])
    plan = compose.with_steps(compose.with_findings(plan, reply.findings), reply.steps)
    assert [step.done for step in plan.steps] == [False] * len(reply.steps)
    assert len(plan.questions) == 1


@pytest.mark.slow
@fuzz
@given(noise, noise)
def test_adding_a_todo_to_any_text_adds_one_or_says_why_not(text, todo):
    file = File(".pi/todo.md", text)
    try:
        after = FileEdit.change(file, *todos.add(file, f"a{todo}")).after
    except Refusal as refusal:
        assert "left open" in str(refusal)
        return
    assert [found.text for found in todos.read_todos(File(file.path, after))] == [
        *(found.text for found in todos.read_todos(file)),
        " ".join(f"a{todo}".split()),
    ]


@pytest.mark.parametrize("piece", [" ", "- ", "[", "plan ", "Plan:\n", "1. [ ] a\n", "> ", "*"])
@pytest.mark.slow
def test_repetitive_text_does_not_stall_a_parser(piece):
    text = "```\n```\n" + piece * (50_000 // len(piece))
    assert len(plan_of(text).steps) == text.count("[ ] a")
    assert not read_reply(text).steps
