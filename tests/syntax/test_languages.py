import pytest

from pi_lsp.syntax import LANGUAGES, language_of
from tests.syntax import jobs


@pytest.mark.parametrize(
    ("path", "first_line", "name"),
    [
        ("src/app.py", "", "python"),
        ("SRC/APP.PY", "", "python"),
        ("types.d.ts", "", "typescript"),
        ("a.b/Gemfile", "", "ruby"),
        ("CMakeLists.txt", "", "cmake"),
        (".bashrc", "", "bash"),
        ("bin/run", "#!/bin/sh", "bash"),
        ("bin/run", "\ufeff#! /usr/bin/python3.11 -u\r\n", "python"),
        ("bin/run", "#!/usr/bin/env -S NODE_ENV=test node --flag", "javascript"),
        ("run.py", "#!/bin/sh", "python"),
        ("bin/run", "#!/usr/bin/envy", None),
        ("bin/python", "", None),
        ("a.py/notes", "python", None),
        ("notes.txt", "", None),
    ],
)
def test_a_file_is_known_by_name_or_shebang(path, first_line, name):
    assert language_of(path, first_line) == LANGUAGES.get(name)


def test_no_two_languages_claim_one_file():
    marks = [mark for language in LANGUAGES.values() for mark in language.files.split()]
    assert len(marks) == len(set(marks))


def test_every_grammar_loads(worker):
    assert all(worker.call(jobs.root_type, name, b"x\n") for name in LANGUAGES)
