"""`pi-lsp setup embeddings`."""

import pytest

from pi_lsp.config import config_file
from pi_lsp.providers.local_embed import model_folder
from tests.support.embedding_model import FULL, INT8, hub, model_files
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

BOTH = 'PI_LSP_CODE_EMBED_MODEL = "local"\nPI_LSP_EMBED_MODEL = "local"\n'


def configure(text):
    Repo(config_file().parent).write({"config.toml": text})


def test_one_step_turns_it_on_and_a_second_changes_nothing(cli, home):
    Repo(home).write({"Documents/wiki/tom.md": "The kitten sleeps."})
    with hub(model_files()) as (env, fetched):
        assert cli("setup", "embeddings", env=env).code == 0
        assert "is already local" in cli("setup", "embeddings", env=env).out
    assert fetched == ["tokenizer.json", INT8]
    assert config_file().read_text() == BOTH
    assert cli.json("wiki", "search", "feline")["pages"][0]["path"] == "tom.md"


@pytest.mark.posix
def test_the_users_file_keeps_its_comments_its_form_and_its_embedder(cli):
    mine = "\ufeff# Mine\r\npi-lsp-embed-model = 'served'  # keep\r\n\r\nCHEAP_MODEL = 'm'"
    configure(mine)
    config_file().chmod(0o600)
    with hub(model_files()) as (env, _):
        assert "PI_LSP_EMBED_MODEL is already served" in cli("setup", "embeddings", env=env).out
    added = '\r\nPI_LSP_CODE_EMBED_MODEL = "local"\r\n'
    assert config_file().read_bytes() == (mine + added).encode()
    assert config_file().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("config", "files", "cause"),
    [
        ("a = [", model_files(), "must be TOML"),
        ("# Mine\n", {}, "could not be downloaded"),
        ("# Mine\n", model_files() | {INT8: b"<html>"}, "is damaged"),
    ],
    ids=["config", "missing", "damaged"],
)
def test_a_failure_leaves_the_config_alone(cli, config, files, cause):
    configure(config)
    with hub(files) as (env, _):
        outcome = cli("setup", "embeddings", env=env)
    assert outcome.code == 1 and cause in outcome.err
    assert config_file().read_text() == config


def test_an_earlier_download_serves_and_a_damaged_one_is_replaced(cli):
    Repo(model_folder()).write(model_files(FULL))
    with hub({}) as (env, _):
        assert cli("setup", "embeddings", env=env).code == 0
    Repo(model_folder()).write({INT8: b"cut short"})
    with hub(model_files()) as (env, _):
        assert cli.json("wiki", "download", env=env)["folder"] == str(model_folder())
    assert (model_folder() / INT8).read_bytes() == model_files()[INT8]
