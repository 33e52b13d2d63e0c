import pytest

from tests.lsp.channel import Channel
from tests.support.crawler import project  # noqa: F401


@pytest.fixture
def channel(cli):
    with cli.start("serve", "--stdio") as process:
        yield Channel(process)
        process.terminate()


@pytest.fixture
def server(channel, repo):
    channel.initialize(repo.root)
    return channel
