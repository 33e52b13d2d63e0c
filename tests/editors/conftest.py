import pytest

from tests.support.services import says

PROJECT = r"""
    -- .claude/rules/logging.md --
    ---
    paths: "**/*.py"
    checks:
      - forbid: '\bprint\('
        message: Use the logger
    ---
    Log, never print.
    -- app.py --
    def greet(name):
        print("hello", name)
        return name
    -- net/retry.py --
    import time


    def retry_with_backoff(request):
        time.sleep(1)
    """

PASTE = "<<<<<<< SEARCH\n\treturn name\n=======\n\treturn name.upper()\n>>>>>>> REPLACE\n"
FINDINGS = "## Findings\nPass a timeout to the client.\n\n## Summary\nIt is one argument."


@pytest.fixture(autouse=True)
def project(repo, services, monkeypatch):
    """A repository with a rule, and a model on loopback that answers at once."""
    repo.write(PROJECT)
    services.chat(says(FINDINGS))
    for name, value in services.env(PI_LSP_CONTEXT7_URL=services.url).items():
        monkeypatch.setenv(name, value)
