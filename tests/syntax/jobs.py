"""Functions for a worker to run."""

import importlib
import re
import sys
from pathlib import Path

from pi_lsp.syntax import LANGUAGES, ParseTimeout


def root_type(language, data, seconds=2.0):
    from pi_lsp.syntax.parsing import parse

    return parse(LANGUAGES[language], data, seconds).root_node.type


def captured(language, data, query, seconds=2.0, query_seconds=2.0):
    from pi_lsp.syntax.parsing import compile_query, matches, parse

    tree = parse(LANGUAGES[language], data, seconds)
    found = matches(compile_query(LANGUAGES[language], query), tree.root_node, query_seconds)
    return sorted(node.text.decode() for _, it in found for node in it["name"])


def cancellations(data, rounds):
    """Cancel a parse at many different points."""
    count = 0
    for step in range(rounds):
        try:
            root_type("python", data, step / 50_000)
        except ParseTimeout:
            count += 1
    return count


def loaded_modules():
    return set(sys.modules)


def file_of(module):
    return importlib.import_module(module).__file__


def use_standard_streams():
    print("noise", flush=True)
    return sys.stdin.read()


def hold_the_gil(marker):
    Path(marker).touch()
    re.match(r"(a+)+$", "a" * 64 + "b")
