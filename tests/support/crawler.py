"""A small project for the front ends' tests. Importing `project` commits it before each test."""

import pytest

PROJECT = '''
    -- net/retry.py --
    """Retries failed requests with exponential backoff."""


    def retry_with_backoff(request, attempts):
        for attempt in range(attempts):
            request.send()
    -- net/client.py --
    from net.retry import retry_with_backoff


    def fetch_page(url):
        return retry_with_backoff(url, 3)
    -- store/cache.py --
    """Keeps pages on disk."""


    def evict_oldest(pages):
        pages.pop(0)
    -- README.md --
    # Crawler

    Fetches pages.
    '''


@pytest.fixture(autouse=True)
def project(repo):
    repo.write(PROJECT)
    repo.commit()
