import pytest


@pytest.fixture
def project(repo):
    """A small repository with a rule and a hand-written plan."""
    repo.write("""
        -- .gitignore --
        build/
        -- net.py --
        def upload(data):
            return send(data)
        -- .claude/rules/logging.md --
        ---
        paths: "*.py"
        checks:
          - forbid: 'print\\('
            message: Use the logger.
        ---
        Log through the logger.
        -- .pi/plans/retry.md --
        # Retry uploads

        1. [ ] Retry in net.py
        2. [ ] Document it
    """)
    return repo


@pytest.fixture
def model(services, monkeypatch):
    """The scripted server, named as the model of whatever the test starts."""
    sources = {"PI_LSP_EXA_URL": services.url, "PI_LSP_CONTEXT7_URL": services.url}
    for name, value in services.env(PI_LSP_MAIN_MODEL="test/main", **sources).items():
        monkeypatch.setenv(name, value)
    return services
