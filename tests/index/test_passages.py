from pi_lsp.index.build.cutting import invert_passages
from pi_lsp.index.outline.symbols import Symbol
from pi_lsp.index.storage.passages import PassageKind


def symbol(name, kind, line, end_line, first_line=None):
    return Symbol(name, kind, line, end_line, "", first_line or line, line, line, "")


def cut(line_count, *symbols):
    """Each passage's kind, span and number of lines, from a text of one word a line."""
    stored = invert_passages([(b"word\n" * line_count, symbols)])
    rows = zip(stored.records.tolist(), stored.fields["body"].lengths.tolist(), strict=True)
    return [(PassageKind(it[4]).name, it[0], it[1], length) for it, length in rows]


def test_each_line_belongs_to_the_innermost_definition_or_to_a_window():
    oven, heat = symbol("Oven", "class", 3, 10), symbol("heat", "method", 6, 8, first_line=5)
    assert cut(40, symbol("LIMIT", "constant", 1, 1), oven, heat) == [
        ("WINDOW", 1, 2, 2),
        ("TYPE", 3, 10, 4),
        ("FUNCTION", 5, 8, 4),
        ("WINDOW", 11, 35, 25),
        ("WINDOW", 36, 40, 5),
    ]


def test_only_a_long_function_gives_up_the_functions_inside_it():
    inner = symbol("inner", "function", 2, 4)
    assert cut(10, symbol("outer", "function", 1, 10), inner) == [("FUNCTION", 1, 10, 10)]
    assert cut(100, symbol("outer", "function", 1, 100), inner) == [
        ("FUNCTION", 1, 100, 97),
        ("FUNCTION", 2, 4, 3),
    ]


def test_an_empty_file_has_one_passage():
    assert cut(0) == [("WINDOW", 1, 1, 0)]
