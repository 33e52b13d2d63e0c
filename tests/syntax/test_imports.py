import pytest

from pi_lsp.syntax import LANGUAGES, imports_at, read_go_mod
from pi_lsp.text import LineIndex


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("python", "import a.b as c, d  # why", "a.b,,c d,,"),
        ("python", "  from .a import (b as c,  # x\r\n  d)\r\ne = 1", ".a,b,c .a,d,"),
        ("python", "from a import *", "a,*,"),
        ("python", "from a import (", "a,,"),
        ("python", "import duties are high", ""),
        ("python", "important = 1", ""),
        ("tsx", "import D, { type A, b as c } from 'm';", "m,A, m,b,c m,default,D"),
        ("tsx", "import {\n  a, // x\n} from 'm/n'\nimport z from 'z'", "m/n,a,"),
        ("tsx", "import * as n from 'm'", "m,,n"),
        ("tsx", "export * from 'm'", "m,*,"),
        ("tsx", "import 'm'", "m,,"),
        ("tsx", "const { a: b } = await import('m')", "m,a,b"),
        ("tsx", "const m = require('m')", "m,,m"),
        ("tsx", "// const m = require('m')", ""),
        ("rust", "pub(crate) use ::a::{self, b::{c as d, *},\n e};", "a,, a::b,c,d a::b,*, a,e,"),
        ("rust", "extern crate rand;", "rand,,"),
        ("go", 'import y "gopkg.in/yaml.v3"', "gopkg.in/yaml.v3,,y"),
        ("go", '"not/an/import",', ""),
        ("markdown", "import a", ""),
    ],
)
def test_the_statement_on_a_line_is_read(language, text, expected):
    imports = imports_at(LANGUAGES[language], LineIndex(text), 1)
    assert " ".join(map(",".join, imports)) == expected


def test_go_mod_is_read_as_written():
    text = """\ufeffmodule "a.test/app" // ours
    require (
        b.test/x v1.0.0 // indirect
    )
    require c.test/y v2.0.0
    replace b.test/x => ../x
    replace c.test/y v2.0.0 => d.test/y v2.1.0"""
    assert read_go_mod(text.replace("\n", "\r\n")) == (
        "a.test/app",
        [("b.test/x", "v1.0.0", True), ("c.test/y", "v2.0.0", False)],
        [("b.test/x", None, "../x", None), ("c.test/y", "v2.0.0", "d.test/y", "v2.1.0")],
    )
