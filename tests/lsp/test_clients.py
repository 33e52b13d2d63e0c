"""Any editor can start the server, so nothing is sent to one that it has not offered to take."""

import pytest

from tests.lsp.channel import APPLIES_EDITS

PASTED = "a = 1\n<<<<<<< SEARCH\na = 1\n=======\na = 2\n>>>>>>> REPLACE\n"
LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}


def apply_action(channel, location, **context):
    channel.open(location, PASTED)
    at = {"line": 1, "character": 0}
    params = {"textDocument": {"uri": location.as_uri()}, "range": {"start": at, "end": at}}
    params["context"] = {"diagnostics": []} | context
    [action] = channel.request("textDocument/codeAction", params=params)["result"]
    return action


def test_values_from_a_newer_protocol_are_no_failure(channel, repo):
    capabilities = {
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "ask"}},
        "textDocument": {"hover": {"contentFormat": ["html"]}, "codeAction": None},
        "general": {"positionEncodings": ["utf-7"]},
        "window": 3,
    }
    assert channel.initialize(repo.root, capabilities=capabilities, trace="compact")["result"]
    foreign = [{"range": {}, "message": "", "severity": 9, "tags": [7]}]
    assert apply_action(channel, repo.root / "a.py", diagnostics=foreign, triggerKind=9)


def test_without_apply_edit_a_saved_file_is_written_and_an_unsaved_one_refused(channel, repo):
    channel.initialize(repo.root, capabilities={})
    assert channel.command("pi.edit", "README.md", {"old": "Fetches", "new": "Gets"})["result"]
    assert "Gets" in repo.read("README.md")
    channel.open(repo.root / "README.md", "Gets more.\n")
    refused = channel.command("pi.edit", "README.md", {"old": "more", "new": "less"})
    assert "Save it" in refused["error"]["message"]
    assert not any("id" in message for message in channel.passed)


@pytest.mark.slow
def test_without_literals_an_action_is_a_command_and_its_edit_has_the_plain_form(server, repo):
    action = apply_action(server, repo.root / "a.py")
    assert action.keys() == {"title", "command", "arguments"}
    server.start(action["command"], *action["arguments"])
    edit = server.reply("workspace/applyEdit", result={"applied": True})["edit"]
    assert list(edit) == ["changes"]
    assert edit["changes"][(repo.root / "a.py").as_uri()][0]["newText"] == "2"


@pytest.mark.slow
def test_without_resolve_an_action_holds_its_edit(channel, repo):
    channel.initialize(repo.root, capabilities={"textDocument": {"codeAction": LITERALS}})
    action = apply_action(channel, repo.root / "a.py")
    assert action.keys() == {"title", "kind", "diagnostics", "edit"}
    assert list(action["edit"]) == ["changes"]


@pytest.mark.posix
@pytest.mark.parametrize("folder", ["", "net"])
def test_closed_files_are_named_through_the_link_that_the_editor_uses(channel, repo, folder):
    (link := repo.root.with_name("link")).symlink_to(repo.root)
    channel.initialize(link / folder, capabilities=APPLIES_EDITS)
    [hit, *_] = channel.request("workspace/symbol", params={"query": "? evict_oldest"})["result"]
    assert hit["location"]["uri"] == (link / "store/cache.py").as_uri()
    channel.start("pi.edit", "README.md", {"old": "Fetches", "new": "Gets"})
    edit = channel.reply("workspace/applyEdit", result={"applied": False})["edit"]
    assert list(edit["changes"]) == [(link / "README.md").as_uri()]
