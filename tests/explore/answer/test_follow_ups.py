"""Follow-ups, the places that an answer cites, and what is kept when a run is cut short."""

import pytest

from pi_lsp.agent import Journal, conversation
from pi_lsp.commands import Caller
from pi_lsp.errors import Refusal
from tests.support.services import Stream, call, calls, chunk, fails, held, says

pytestmark = pytest.mark.slow

READ = calls(call("read", path="far.txt"))


@pytest.fixture(autouse=True)
def far(project):
    """A file that no question here ranks."""
    project.write({"far.txt": "one\ntwo\nthree\n"})


async def test_a_follow_up_extends_the_very_same_request(ask, project, services):
    with pytest.raises(Refusal, match="nothing to follow up"):
        await ask(says("No."), followUp=True)
    await ask(READ, says("See far.txt:1."))
    await ask(fails(401), query="an unanswered question")
    project.write({"far.txt": "one\n2\nthree\n"})
    answer = "far.txt:1 far.txt:1-2 far.txt:3"
    result = await ask(says(answer), query="and does it expire?", followUp=True)
    before, after = services.chats[1].json, services.chats[3].json
    assert after["messages"][:-2] == before["messages"] and after["tools"] == before["tools"]
    assert "changed since you read them: far.txt" in after["messages"][-1]["content"]
    assert result["answer"] == "far.txt:1 far.txt:1-2 (changed since) far.txt:3"
    assert "1 of 3 citations name lines that changed" in result["warnings"][-1]
    assert result["places"][0]["path"] == "src/retry.py"

    again = await ask(READ, says(answer), query="and now?", followUp=True)
    assert again["answer"] == answer
    journal = Journal(project.root)
    assert [node.parent for node in journal.read().nodes.values()] == [None, 1, 2]
    assert len(journal.context(journal.read(), 3)) == len(services.chats[-1].messages)


async def test_a_line_that_changes_while_the_model_writes_is_marked(ask, project):
    def slowly(request):
        project.write({"far.txt": "new\ntwo\n"})
        return says("far.txt:1 far.txt:2")

    assert (await ask(READ, slowly))["answer"] == "far.txt:1 (changed since) far.txt:2"


async def test_the_cited_places_come_with_their_lines(ask):
    result = await ask(READ, says("Not docs/no.md:1 or far.txt:9, but far.txt:2, src/retry.py:5."))
    assert [(it["path"], it["line"], it["symbol"]) for it in result["cited"]] == [
        ("far.txt", 2, None),
        ("src/retry.py", 5, "retry_request"),
    ]
    assert result["cited"][0]["code"] == "two"


async def test_a_small_model_gets_a_short_prompt_and_can_answer_at_once(ask, services):
    result = await ask(says("In src/retry.py:4."), env={"PI_LSP_MODEL_CONTEXT": "4k"})
    (request,) = services.chats
    assert request.tools == ["read", "grep", "search"]
    assert len(request.messages[0]["content"]) < 300
    assert "4\t    for attempt in range(3):" in request.prompt
    assert (result["answer"], result["warnings"]) == ("In src/retry.py:4.", [])


async def test_a_model_that_fails_for_good_leaves_what_it_had_found(ask):
    result = await ask(READ, Stream([chunk("It is in far.txt:2, as"), {"error": {"code": 402}}]))
    assert "`far.txt:1-3`" in result["answer"] and result["answer"].endswith("far.txt:2, as")
    assert "Add credit" in result["warnings"][0]


async def test_an_agent_gets_what_there_is_before_its_client_gives_up(ask, pass_time, monkeypatch):
    def stalls(request):
        pass_time(conversation.AGENTS_SECONDS + 1)
        return held()

    monkeypatch.setattr(Caller, "is_model", True)
    result = await ask(READ, stalls)
    assert "`far.txt:1-3`" in result["answer"] and result["places"]
    assert "ran out of time" in result["warnings"][0]
