"""The editors and models that some tests need, and that the README's install leaves out."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def missing(reason):
    """Skips the test, or fails it once `.ci/run` has installed everything."""
    (pytest.fail if os.environ.get("TEST_TOOLS_INSTALLED") else pytest.skip)(reason)


def require(program):
    """The program's path."""
    return shutil.which(program) or missing(
        f"{program} is not on PATH; .ci/run shows how to install it"
    )
