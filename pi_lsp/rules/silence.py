"""The comment that silences a rule: `pi-lsp: ignore NAME`, after the code or on the line above."""

import re
from collections.abc import Sequence

from pi_lsp.errors import Refusal
from pi_lsp.syntax import Language
from pi_lsp.text import File, Replace, Span, line_ending

MARK = "pi-lsp:"
COMMENT = re.compile(rf"{MARK} *+ignore ++([\w./-]++(?: *+, *+[\w./-]++)*+)", re.IGNORECASE)
OPENERS = '#/*-;%<!("{ \t'


def tag(rule: str) -> str:
    """The rule's name as the comment spells it. No file name can break out of the comment."""
    return re.sub(r"[^\w./-]+", "-", rule).lower()


def silenced_lines(lines: Sequence[str]) -> dict[int, set[str]]:
    """For each line that has any, the tags of the rules that are silenced on it."""
    silenced: dict[int, set[str]] = {}
    from_above: set[str] = set()
    for number, line in enumerate(lines, 1):
        found = COMMENT.search(line) if MARK in line else None
        if found or from_above:
            own = re.findall(r"[^ ,]+", found[1].lower()) if found else ()
            silenced[number] = tags = {*from_above, *own}
            from_above = tags if found and not line[: found.start()].strip(OPENERS) else set()
    return silenced


def comment_for(file: File, language: Language, line: int, rule: str) -> Replace:
    """The insertion that silences `rule` on `line` and changes no string. For workers only."""
    text, span = file.lines.text(line), file.lines.span(line)
    if found := COMMENT.search(text):
        return Replace(Span(span.start + found.end(), span.start + found.end()), f", {tag(rule)}")
    indent = text[: len(text) - len(text.lstrip())]
    continued = line > 1 and file.lines.text(line - 1).endswith("\\")
    stays_first = line == 1 and text.startswith(("#!", "<?", "---"))
    if not (continued or stays_first) and (comment := _comment(file, language, span.start, rule)):
        return Replace(Span(span.start, span.start), indent + comment + line_ending(file.text))
    if stays_first:
        raise Refusal(f"No comment can go above or beside line 1. Exclude the file in {rule}.")
    if not text.endswith("\\") and (comment := _comment(file, language, span.end, rule)):
        return Replace(Span(span.end, span.end), "  " + comment)
    raise Refusal(f"A comment on line {line} would change the code. Exclude the file in {rule}.")


def _comment(file: File, language: Language, offset: int, rule: str) -> str | None:
    from pi_lsp.rules.trees import nodes_at, parse_again, zone_at

    tree = parse_again(file.path, language, file.text.encode(errors="replace")).tree
    place = len(file.text[:offset].encode(errors="replace"))
    zone, node = zone_at(tree, place)
    if zone == "strings" and node and node.start_byte < place:
        return None
    around = [node.type for node in nodes_at(tree, place) if node.start_byte < place]
    opener, closer = language.comment
    if [kind for kind in around if kind != "jsx_text"][-1:] == ["jsx_element"]:
        opener, closer = "{/*", "*/}"
    elif "script_element" in around:
        opener, closer = "//", ""
    elif "style_element" in around:
        opener, closer = "/*", "*/"
    elif zone == "comments" and node and node.start_byte < place:
        opener, closer = "", ""
    return f"{opener} {MARK} ignore {tag(rule)} {closer}".strip()
