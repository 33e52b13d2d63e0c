from tests.support.exploring import ask, project, use  # noqa: F401
