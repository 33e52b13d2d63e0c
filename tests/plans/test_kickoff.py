"""What each run is sent, as the tree and its labels decide."""

import json

import pytest

from tests.support.services import call, calls, says

pytestmark = pytest.mark.slow

BULK = "".join(f"bulk_{number} = {number}\n" for number in range(400))


async def plan(session, model, goal="Retry"):
    model.chat(calls(call("read", path="net.py")), says("Plan:\n1. One\n2. Two\n3. Three"))
    await session.run("pi.plan.start", goal)
    return model.chats[-1]


async def run_step(session, model, number, **options):
    """The first request of a step that reads and writes a good deal."""
    work = (call("read", path="bulk.py"), call("write", path=f"step{number}.py", text=BULK))
    model.chat(calls(*work), says(f"Summary {number}. " + "Chatter. " * 500))
    assert (await session.run("pi.plan.execute", options))["step"] == number
    return model.chats[-2]


async def parents(session):
    return [point["parent"] for point in (await session.run("pi.kickoff.list"))["tree"]]


async def test_steps_stay_small_and_share_their_cached_prefix(editor, project, model):
    project.write({"bulk.py": BULK})
    session = await editor(env={"PI_LSP_MAIN_MODEL": "anthropic/test"})
    planning = await plan(session, model)
    first, second, third = [await run_step(session, model, number) for number in (1, 2, 3)]

    def prefix(request):
        return json.dumps([request.json["tools"], request.messages[:-1]])

    assert prefix(first) == prefix(second) == prefix(third)
    assert "cache_control" in third.messages[-2]["content"][0]
    assert third.prompt.startswith(planning.prompt) and "def upload" in planning.prompt
    assert "Summary 1" in third.prompt and "Summary 2" in third.prompt
    assert "bulk_9" not in third.text
    assert len(third.text) - len(first.text) < 1_500 < len(model.chats[-1].text) - len(third.text)
    assert await parents(session) == [None, 1, 1, 1]


async def test_an_exploration_can_be_the_start_of_plans_and_steps(editor, project, model):
    model.chat(says("Explored: net.py:1."))
    session = await editor()
    await session.run("pi.explore", "where is upload")
    await session.run("pi.kickoff.set", "explored")
    assert "Explored:" in (await plan(session, model)).prompt
    assert "Explored:" in (await run_step(session, model, 1)).prompt

    await session.run("pi.kickoff.go", "explored")
    branched = (await run_step(session, model, 2)).prompt
    assert "Explored:" in branched and "Summary 1" in branched and "Plan:\n1. One" not in branched
    assert "Explored:" not in (await plan(session, model, "Another goal")).prompt
    assert await parents(session) == [None, 1, 2, 1, None]


async def test_a_plans_steps_follow_its_label_when_it_moves_or_goes(editor, project, model):
    session = await editor()
    await plan(session, model, "First")
    await plan(session, model, "Second")
    await run_step(session, model, 1, plan="first")
    await session.run("pi.kickoff.set", "first")
    await run_step(session, model, 2)
    await session.run("pi.kickoff.remove", "first")
    await run_step(session, model, 3)
    assert await parents(session) == [None, None, 1, 3, 1]


async def test_an_undone_step_is_not_passed_on_as_finished(editor, project, model):
    path, session = ".pi/plans/retry.md", await editor()
    await run_step(session, model, 1)
    session.change(path, project.read(path))
    assert "Summary 1" not in (await run_step(session, model, 2, step=2)).prompt
