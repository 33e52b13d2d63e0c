"""What each run is sent, as the tree and its labels decide."""

import json

from tests.support.services import call, calls, says

BULK = "".join(f"bulk_{number} = {number}\n" for number in range(400))


def plan(cli, model, goal="Retry"):
    model.chat(calls(call("read", path="net.py")), says("Plan:\n1. One\n2. Two\n3. Three"))
    cli("plan", "start", goal)
    return model.chats[-1]


def run_step(cli, model, number, *options):
    """The first request of a step that reads and writes a good deal."""
    work = (call("read", path="bulk.py"), call("write", path=f"step{number}.py", text=BULK))
    model.chat(calls(*work), says(f"Summary {number}. " + "Chatter. " * 500))
    assert cli.json("plan", "execute", *options)["step"] == number
    return model.chats[-2]


def parents(cli):
    return [point["parent"] for point in cli.json("kickoff", "list")["tree"]]


def test_steps_stay_small_and_share_their_cached_prefix(cli, project, model, monkeypatch):
    monkeypatch.setenv("PI_LSP_MAIN_MODEL", "anthropic/test")
    project.write({"bulk.py": BULK})
    planning = plan(cli, model)
    first, second, third = (run_step(cli, model, number) for number in (1, 2, 3))

    def prefix(request):
        return json.dumps([request.json["tools"], request.messages[:-1]])

    assert prefix(first) == prefix(second) == prefix(third)
    assert "cache_control" in third.messages[-2]["content"][0]
    assert third.prompt.startswith(planning.prompt) and "def upload" in planning.prompt
    assert "Summary 1" in third.prompt and "Summary 2" in third.prompt
    assert "bulk_9" not in third.text
    assert len(third.text) - len(first.text) < 1_500 < len(model.chats[-1].text) - len(third.text)
    assert parents(cli) == [None, 1, 1, 1]


def test_an_exploration_can_be_the_start_of_plans_and_steps(cli, project, model):
    model.chat(says("Explored: net.py:1."))
    cli("explore", "where is upload")
    cli("kickoff", "set", "explored")
    assert "Explored:" in plan(cli, model).prompt
    assert "Explored:" in run_step(cli, model, 1).prompt

    cli("kickoff", "go", "explored")
    branched = run_step(cli, model, 2).prompt
    assert "Explored:" in branched and "Summary 1" in branched and "Plan:\n1. One" not in branched
    assert "Explored:" not in plan(cli, model, "Another goal").prompt
    assert parents(cli) == [None, 1, 2, 1, None]


def test_a_plans_steps_follow_its_label_when_it_moves_or_goes(cli, project, model):
    plan(cli, model, "First")
    plan(cli, model, "Second")
    run_step(cli, model, 1, "--plan", "first")
    cli("kickoff", "set", "first")
    run_step(cli, model, 2)
    cli("kickoff", "remove", "first")
    run_step(cli, model, 3)
    assert parents(cli) == [None, None, 1, 3, 1]


def test_an_undone_step_is_not_passed_on_as_finished(cli, project, model):
    before = project.read(".pi/plans/retry.md")
    run_step(cli, model, 1)
    project.write({".pi/plans/retry.md": before})
    assert "Summary 1" not in run_step(cli, model, 2, "2").prompt
