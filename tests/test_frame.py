"""The front doors and the table of features agree with the code behind them."""

import importlib
import pkgutil

import pytest

import pi_lsp
from pi_lsp import features, lazy

PACKAGES = [it.name for it in pkgutil.walk_packages(pi_lsp.__path__, "pi_lsp.") if it.ispkg]


def test_the_doors_list_every_command():
    assert sorted(features.COMMAND_NAMES) == sorted(it.name for it in features.all_commands())


@pytest.mark.parametrize("package", PACKAGES)
def test_each_name_at_a_door_loads_and_no_module_hides_it(package):
    door = importlib.import_module(package)
    modules = {it.name for it in pkgutil.iter_modules(door.__path__)}
    for name, origin in lazy.origins(package).items():
        assert (name in modules) == (origin == package), name
        assert getattr(door, name) is getattr(importlib.import_module(origin), name)
    assert not hasattr(door, "no_such_name")
