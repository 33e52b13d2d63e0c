import json

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.support.editor import eventually
from tests.support.services import says

pytestmark = pytest.mark.slow

HOW = {"text": "How often?", "options": ["Three times", "For ever"]}
PLANNED = says("Plan:\n1. Retry in net.py")


def asks(*questions):
    return says(f"Here you are:\n```json\n{json.dumps({'questions': questions})}\n```")


def test_one_cheap_call_is_grounded_in_the_hits(cli, project, model):
    model.chat(asks(HOW))
    result = cli.json("clarify", "make upload better", "--no-write")
    assert (result["questions"], result["path"]) == ([HOW], None)
    [request] = model.requests
    assert (request.json["model"], request.tools) == ("test/cheap", [])
    assert "net.py:1" in request.prompt


def test_a_clear_request_gets_no_questions_and_no_file(cli, repo, model):
    model.chat(asks())
    assert cli.json("clarify", "Rename upload to put")["questions"] == []
    assert not (repo.root / ".pi").exists()


def test_a_request_gets_three_questions_of_two_to_five_options(cli, model):
    model.chat(
        asks(
            {"text": "Lone?", "options": ["a", "a", "Other"]},
            {"question": "Many?", "options": [1, 2, 3, 4, 5, 6]},
            *(HOW, HOW, None, {"text": ["?"]}),
            {"text": "Two\nlines?", "options": [{"label": "a"}, "![b](https://x.invalid/b)", None]},
            {"text": "Fourth?", "options": ["a", "b"]},
        )
    )
    result = cli.json("clarify", "improve it")
    assert result["questions"] == [
        {"text": "Many?", "options": ["1", "2", "3", "4", "5"]},
        HOW,
        {"text": "Two lines?", "options": ["a", "b"]},
    ]
    assert "Lone?" in result["warnings"][0]


def test_all_of_a_replys_questions_are_kept_even_the_open_ones(cli, model):
    texts = ["Who?", "What?", "When?", "Why?"]
    model.chat(asks(*({"text": text} for text in texts)))
    result = cli.json("clarify", stdin=f"Before I begin: {' '.join(texts)}")
    assert result["questions"] == [{"text": text, "options": []} for text in texts]


async def test_an_unusable_reply_is_not_taken_for_a_clear_request(editor, model):
    session = await editor()
    for reply in ("It is clear.", '{"answer": 1}', '{"questions": [null]}'):
        model.chat(says(reply))
        with pytest.raises(JsonRpcException, match="CHEAP_MODEL"):
            await session.run("pi.clarify", "improve it")


def test_ticked_answers_reach_the_planner_of_the_same_goal_only(cli, repo, model):
    model.chat(asks(HOW), PLANNED)
    path = cli.json("clarify", "Make it robust")["path"]
    repo.write({path: repo.read(path).replace("[ ] For ever", "[x] For ever")})
    assert path in cli.json("plan", "start", "Something else")["warnings"][0]
    assert "For ever" not in model.chats[1].prompt
    result = cli.json("plan", "start", "Make it robust")
    assert (result["path"], result["warnings"], len(result["steps"])) == (path, [], 1)
    assert "How often?\n  Answer: For ever" in model.chats[2].prompt


def test_in_plan_mode_questions_join_the_plan_and_warn_until_answered(cli, project, model):
    model.chat(asks(HOW), PLANNED)
    cli("plan", "start")
    assert cli.json("clarify", "How often should it retry?")["path"] == ".pi/plans/retry.md"
    shown = cli.json("plan", "show")
    assert len(shown["steps"]) == 2 and "unanswered question: How often?" in shown["warnings"][0]
    answers = json.dumps([{"question": "How often?", "answer": "Twice"}])
    result = cli.json("plan", "start", "--plan", "retry", "--answers", answers)
    assert ([q["answer"] for q in result["questions"]], result["warnings"]) == (["Twice"], [])


async def test_without_a_picker_the_plan_file_is_the_form(editor, repo, model):
    model.chat(asks(HOW), PLANNED)
    session = await editor("helix", delivery="report")
    path = ".pi/plans/make-it-robust.md"
    await session.run("pi.clarify", "Make it robust")  # a slow one responds before it is done
    await eventually((repo.root / path).exists)
    session.open(path, language="markdown")
    [warning] = await session.diagnostics(path, until=bool)
    assert warning.severity == lsp.DiagnosticSeverity.Warning
    assert "How often?" in session.marked(path, warning.range)

    option = warning.range.start.line + 2
    await session.choose((await session.actions(path, option))["Choose this answer"])
    await session.diagnostics(path, until=lambda found: not found)
    await session.choose((await session.actions(path, 1))["Plan this with these answers"])
    await eventually(lambda: session.text(path).endswith("## Steps\n\n1. [ ] Retry in net.py\n"))
    assert "How often?\n  Answer: Three times" in model.chats[1].prompt
