import pytest

from tests.support.services import says


@pytest.fixture
def config(home):
    file = home / ".config/pi-lsp/config.toml"
    file.parent.mkdir(parents=True)
    return file


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.lower(),
    ],
)
def test_the_file_is_read_as_people_save_it(cli, config, services, saved):
    services.chat(says("Here."))
    text = f'CHEAP_MODEL = "from/file"\nPI_LSP_MODEL_URL = "{services.url}/v1"\n'
    config.write_bytes(saved(text).encode())
    assert "Here." in cli.json("explore", "retry")["answer"]
    assert services.chats[0].json["model"] == "from/file"


@pytest.mark.slow
def test_the_environment_wins(cli, config, services):
    services.chat(says("Here."))
    config.write_text('CHEAP_MODEL = "from/file"\n')
    cli.json("explore", "retry", env=services.env())
    assert services.chats[0].json["model"] == "test/cheap"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"CHEAP_MODEL = unquoted\n", "line 1"),
        ('CHEAP_MODEL = "x"'.encode("utf-16"), "UTF-8"),
        (b'CHEEP_MODEL = "x"\n', "CHEEP_MODEL is not a setting"),
        (b"SUBAGENT_MAX_RETRIES = -1\n", "SUBAGENT_MAX_RETRIES is ignored"),
        (b'CHEAP_MODEL = ["a", "b"]\n', "CHEAP_MODEL is ignored"),
        (b'CHEAP_MODEL = "x"\nPI_LSP_MODEL_URL = "localhost:8080"\n', "are off until"),
    ],
)
def test_a_bad_setting_is_named_and_the_rest_works(cli, config, data, named):
    config.write_bytes(data)
    result = cli.json("explore", "evict_oldest")
    assert result["files"][0]["path"] == "store/cache.py"
    assert named in " ".join(result["warnings"])


def test_a_repository_cannot_supply_settings(cli, repo, services):
    text = "".join(f'{name} = "{value}"\n' for name, value in services.env().items())
    repo.write(dict.fromkeys([".env", "config.toml", ".config/pi-lsp/config.toml"], text))
    assert cli.json("explore", "retry")["answer"] is None
    assert not services.requests
