"""`pi-lsp doctor`."""

import os
import shutil
import sys

import pytest

from tests.support.services import Response, call, calls, embeds, fails, reranks, says

KEYS = {
    name: f"canary-{number}-0123456789"
    for number, name in enumerate(
        [
            "PI_LSP_MODEL_KEY",
            "PI_LSP_RERANK_KEY",
            "PI_LSP_EMBED_KEY",
            "EXA_API_KEY",
            "CONTEXT7_API_KEY",
            "OPENROUTER_API_KEY",
            "OPENAI_API_KEY",
            "COHERE_API_KEY",
        ]
    )
}
KEY_OF = {
    "model": "PI_LSP_MODEL_KEY",
    "main model": "PI_LSP_MODEL_KEY",
    "fallback": "PI_LSP_MODEL_KEY",
    "reranker": "PI_LSP_RERANK_KEY",
    "embedder": "PI_LSP_EMBED_KEY",
    "Exa": "EXA_API_KEY",
    "Context7": "CONTEXT7_API_KEY",
}
ROUTES = ("/chat/completions", "/rerank", "/embeddings", "/exa/search", "/v2/libs/search")


@pytest.fixture(autouse=True)
def loopback(services, monkeypatch, home):
    monkeypatch.setenv("PI_LSP_EXA_URL", f"{services.url}/exa")
    monkeypatch.setenv("PI_LSP_CONTEXT7_URL", f"{services.url}/context7")


@pytest.fixture
def everything(services):
    """The settings that turn every service on."""
    models = services.env(PI_LSP_MAIN_MODEL="test/main", FALLBACK_MODEL="test/fallback")
    return models | services.rerank_env() | services.embed_env() | KEYS


@pytest.fixture
def programs(tmp_path):
    """`programs(*names)` is a PATH with only those. One that is not installed is a stand-in."""

    def path_with(*names):
        folder = tmp_path / "bin"
        folder.mkdir()
        for name in names:
            (folder / name).symlink_to(shutil.which(name) or sys.executable)
        return {"PATH": str(folder)}

    return path_with


def by_topic(report):
    return {check["topic"]: check for check in report["checks"]}


def test_a_fresh_install_is_healthy_and_says_how_to_turn_things_on(cli):
    report = cli.json("doctor")
    checks = by_topic(report)
    assert not report["warnings"]
    assert {checks[topic]["state"] for topic in ("version", "git", "Context7")} == {"ok"}
    for topic, cure in {
        "model": "CHEAP_MODEL",
        "reranker": "PI_LSP_RERANK_MODEL",
        "embedder": "PI_LSP_EMBED_MODEL",
        "Exa": "EXA_API_KEY",
        "wiki": "PI_LSP_WIKI",
        "rules": ".claude/rules/",
        "index": "pi-lsp index",
    }.items():
        assert checks[topic]["state"] == "note" and cure in checks[topic]["cure"]


@pytest.mark.slow
def test_without_online_nothing_is_sent_and_keys_are_only_named(cli, services, everything):
    outcome = cli("doctor", env=everything)
    assert outcome.code == 0 and not services.requests
    assert "canary" not in outcome.out + outcome.err
    for setting in KEY_OF.values():
        assert f"key from {setting}" in outcome.out


@pytest.mark.slow
def test_online_asks_each_service_once_with_its_own_key_and_no_code(cli, services, everything):
    services.chat(lambda it: says("ready") if it.tool_results else calls(call("read", path="w")))
    services.rerank(reranks(lambda text: 0.5))
    services.embeddings(embeds())
    services.route("/search", Response({"results": []}))
    checks = by_topic(cli.json("doctor", "--online", env=everything))
    assert all(checks[topic]["message"].endswith("it answers") for topic in KEY_OF)
    assert {it.json["model"] for it in services.chats} == {
        "test/cheap",
        "test/main",
        "test/fallback",
    }
    assert len(services.requests) == len(KEY_OF) + 3  # each model is sent its tool's result too
    for route, setting in zip(ROUTES, KEYS, strict=False):
        for request in services.to(route):
            assert [name for name, key in KEYS.items() if key in str(request)] == [setting]
    assert "backoff" not in services.received


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_refused_key_is_named_but_not_shown_even_if_echoed(cli, services, everything, flags):
    for route in ROUTES:
        services.route(route, lambda request: fails(401, f"No such key: {request.headers}"))
    outcome = cli("doctor", "--online", *flags, env=everything)
    assert outcome.code == 1 and "canary" not in outcome.out + outcome.err
    for setting in KEY_OF.values():
        assert f"Set {setting} to a valid key" in outcome.out


@pytest.mark.slow
def test_online_finds_a_model_that_calls_no_tool_and_spares_what_is_off(cli, services):
    services.chat(says("The word is probably hello."))
    env = services.env(PI_LSP_CONTEXT7_URL="OFF")
    checks = by_topic(cli.json("doctor", "--online", env=env, code=1))
    assert "did not call a tool" in checks["model"]["message"]
    assert (checks["Context7"]["message"], checks["journal"]["message"]) == ("off", "none yet")


@pytest.mark.slow
def test_a_wrong_url_is_named(cli, services):
    checks = by_topic(cli.json("doctor", "--online", env={"EXA_API_KEY": "k"}, code=1))
    assert "PI_LSP_EXA_URL" in checks["Exa"]["message"]
    assert "PI_LSP_CONTEXT7_URL" in checks["Context7"]["message"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "files", "topic", "cure"),
    [
        ({"CHEAP_MODEL": "a/b"}, {}, "model", "Set OPENROUTER_API_KEY"),
        ({"PI_LSP_EMBED_MODEL": "local"}, {}, "embedder", "pi-lsp setup embeddings"),
        ({"PI_LSP_MODEL_URL": "nowhere"}, {}, "settings", "http://"),
        ({"EXA_API_KEY": "canary\ncanary"}, {}, "settings", "paste the key again"),
        ({}, {"pi-lsp/config.toml": "EXA_API_KEY = canary"}, "settings", "must be TOML"),
        ({}, {"pi-lsp/config.toml": 'EXA_KEY = "canary"'}, "settings", "EXA_API_KEY"),
    ],
)
def test_a_bad_setting_has_its_cure(cli, home, env, files, topic, cure):
    for path, text in files.items():
        (home / ".config" / path).parent.mkdir(parents=True)
        (home / ".config" / path).write_text(text)
    report = cli.json("doctor", env=env, code=1)
    assert report["warnings"][0].startswith(f"{topic}: ") and cure in report["warnings"][0]
    assert "canary" not in str(report)


@pytest.mark.slow
def test_a_broken_rule_and_plan_mode_have_their_cures(cli, repo):
    repo.write({".claude/rules/a.md": "---\nchecks:\n  - forbid: '('\n---\nNo.\n"})
    assert cli("plan", "start").code == 0
    checks = by_topic(cli.json("doctor", code=1))
    assert checks["rules"]["state"] == "problem" and "rules check" in checks["rules"]["cure"]
    assert "plan stop" in checks["plan mode"]["cure"]


@pytest.mark.posix
def test_missing_git_has_its_cure(cli, programs):
    checks = by_topic(cli.json("doctor", env=programs("pi-lsp"), code=1))
    assert "Install git" in checks["git"]["cure"]
    assert checks["Neovim"]["message"] == "not installed"


@pytest.mark.posix
def test_each_editor_has_its_cure_until_it_is_set_up(cli, programs, home):
    env = programs("pi-lsp", "git", "nvim", "hx", "code")
    checks = by_topic(cli.json("doctor", env=env))
    assert "vim.lsp.enable" in checks["Neovim"]["cure"]
    assert "setup helix" in checks["Helix"]["cure"]
    assert ".vsix" in checks["VS Code"]["cure"]

    for path, text in {
        ".config/nvim/init.lua": "vim.lsp.enable('pi_lsp')",
        ".config/helix/languages.toml": '[language-server.pi-lsp]\ncommand = "pi-lsp"\n'
        '[[language]]\nname = "python"\nlanguage-servers = ["pi-lsp"]\n',
        ".vscode/extensions/a.pi-lsp-0.1.0/package.json": "{}",
    }.items():
        os.makedirs((home / path).parent)
        (home / path).write_text(text)
    checks = by_topic(cli.json("doctor", env=env))
    assert [checks[name]["state"] for name in ("Neovim", "Helix", "VS Code")] == ["ok"] * 3
