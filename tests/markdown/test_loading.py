import subprocess
import sys

import pytest

FIRST_IMPORT = """
import sys
names = []
sys.addaudithook(lambda event, args: event == "import" and names.append(args[0]))
import pi_lsp.markdown.{module}
print(next(name for name in names if name.startswith("markdown_it")))
"""


@pytest.mark.parametrize("module", ["blocks", "links", "masks", "safe"])
def test_the_parser_is_imported_before_its_submodules(module):
    """Python locks a submodule before its package, and a thread that loads the package after."""
    program = [sys.executable, "-c", FIRST_IMPORT.format(module=module)]
    assert subprocess.check_output(program, text=True).strip() == "markdown_it"
