from tests.support.crawler import project  # noqa: F401
