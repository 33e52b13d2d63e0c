import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def require(program):
    """The program's path. Without it the test is skipped, except in CI, which installs them all."""
    found = shutil.which(program)
    if found is None:
        reason = f"{program} is not on PATH; .ci/run shows how to install it"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return found
