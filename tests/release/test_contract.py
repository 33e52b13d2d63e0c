"""A program written against the release keeps working: anything may be added, nothing may go."""

import json
import types

import pytest

from tests.release import contract, tour
from tests.release.contract import MANIFEST, REFERENCE, broken_promises, released


def check(surface, facts):
    broken = broken_promises(released(surface), set(facts))
    assert not broken, "\n".join(broken)


@pytest.fixture(autouse=True)
def project(repo, home):
    tour.lay_out(repo, home)


def test_exported_names_signatures_and_members():
    check("python", contract.python_facts())


def test_commands_arguments_result_fields_settings_and_options():
    check("reference", contract.reference_facts(REFERENCE.read_text("utf-8")))


def test_lsp_commands(repo):
    check("lsp", tour.lsp_facts(repo.root))


def test_vscode_commands_and_settings():
    check("vscode", contract.vscode_facts(json.loads(MANIFEST.read_text("utf-8"))))


def test_pre_commit_hooks():
    check("hooks", contract.hook_facts())


@pytest.mark.slow
async def test_mcp_tools(repo):
    check("mcp", await tour.mcp_facts(repo))


@pytest.mark.slow
def test_neovim_commands(repo):
    check("neovim", contract.neovim_facts(repo.root))


@pytest.mark.slow
def test_shell_commands_and_flags(cli):
    check("help", contract.help_facts(cli))


@pytest.mark.slow
def test_real_results(cli, repo, services):
    check("results", tour.tour_facts(cli, repo, services))


def python(source):
    module = types.ModuleType("sample")
    exec(source, vars(module))
    return contract.module_facts(module)


PYTHON = """
from typing import Literal
__all__ = ["Oven", "Heat", "bake"]
Heat = Literal["low", "high"]
def bake(dish, minutes=5): ...
class Oven:
    door: str
    def __init__(self):
        self.light = False
    def preheat(self, degrees): ...
"""

PAGE = """
## Settings
- `CHEAP_MODEL`: The model.
### `pi.bake`
- `dish` (text): What to bake. Required.
- `heat` (one of low, high): How hot. Default: `low`.
- `fan` (boolean): Blow.
Result: `{trays: [{size, full}], done, timer: Timer}`
## Records
- Timer: `{minutes}`
"""

HELP = "\nOptions:\n  --heat [low|high]  How hot.\n  --fan / --no-fan  Blow.\n"
RESULT = '{"trays": [{"size": 1}], "done": true}'
SCHEMA = '{"type": "object", "required": [], "properties": {"dish": {"type": "string"}}}'

SAMPLES = {
    PYTHON: python,
    PAGE: contract.reference_facts,
    HELP: lambda text: contract.flag_facts("bake", text),
    RESULT: lambda text: contract.result_facts("bake", json.loads(text)),
    SCHEMA: lambda text: contract.schema_facts("bake", json.loads(text)),
}


def breaks(sample, old, new):
    assert sample.count(old) == 1
    facts = SAMPLES[sample]
    return broken_promises(set(facts(sample)), set(facts(sample.replace(old, new))))


@pytest.mark.parametrize(
    ("sample", "old", "new"),
    [
        (PYTHON, ', "bake"]', "]"),
        (PYTHON, '"low", ', ""),
        (PYTHON, "def bake", "async def bake"),
        (PYTHON, "dish, minutes=5", "food, minutes=5"),
        (PYTHON, "dish, minutes=5", "dish, *, minutes=5"),
        (PYTHON, "minutes=5", "minutes=6"),
        (PYTHON, "minutes=5", "minutes=5, *, tray"),
        (PYTHON, "door", "_door"),
        (PYTHON, "self.light", "self.lamp"),
        (PYTHON, "preheat", "warm"),
        (PYTHON, "__init__(self)", "__init__(self, size)"),
        (PAGE, "CHEAP_MODEL", "MODEL"),
        (PAGE, "pi.bake", "pi.cook"),
        (PAGE, "(text)", "(integer)"),
        (PAGE, "{minutes}", "{seconds}"),
        (PAGE, "- `dish`", "- `tray` (text): Where.\n- `dish`"),
        (PAGE, "low, high", "low"),
        (PAGE, "`low`", "`high`"),
        (PAGE, "Blow.", "Blow. Required."),
        (PAGE, "Blow.", "Blow. Default: `true`."),
        (PAGE, "size, full}]", "size}], full"),
        (HELP, " / --no-fan", ""),
        (HELP, "low|high", "low|medium"),
        (HELP, " [low|high]", ""),
        (RESULT, '"size": 1', '"size": "1"'),
        (RESULT, ', "done": true', ""),
        (SCHEMA, "[]", '["dish"]'),
        (SCHEMA, "string", "integer"),
    ],
    ids=lambda value: "" if value in SAMPLES else None,
)
def test_a_removal_or_a_new_demand_is_caught(sample, old, new):
    assert breaks(sample, old, new)


@pytest.mark.parametrize(
    ("sample", "old", "new"),
    [
        (PYTHON, '"high"', '"high", "grill"'),
        (PYTHON, "dish, minutes=5", "dish=None, minutes=5, tray=1"),
        (PYTHON, "preheat(self, degrees): ...", "warm(self, degrees): ...\n    preheat = warm"),
        (PAGE, "low, high", "low, grill, high"),
        (PAGE, "size, full", "size, depth, full"),
        (PAGE, " Required.", ""),
        (PAGE, "Result", "- `tray` (text): Where.\nResult"),
        (PAGE, "### ", "### `pi.fry`\n- `dish` (text): What. Required.\n### "),
        (HELP, "low|high", "low|high|grill"),
        (RESULT, '"size": 1', '"size": 1.5, "full": false'),
        (SCHEMA, '{"dish"', '{"tray": {"type": "integer"}, "dish"'),
    ],
    ids=lambda value: "" if value in SAMPLES else None,
)
def test_an_addition_passes(sample, old, new):
    assert breaks(sample, old, new) == []


@pytest.mark.parametrize("surface", json.loads(contract.RECORD.read_text("utf-8")))
def test_each_surface_has_promises_to_break(surface):
    with pytest.raises(AssertionError, match="gone: "):
        check(surface, [])
