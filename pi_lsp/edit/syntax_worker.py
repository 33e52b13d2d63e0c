"""Runs in a worker process: finds the syntax error that an edit brings into a file.

It parses the result once at most. Of other versions it parses only the part that differs.
"""

from __future__ import annotations

import re
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import yaml

from pi_lsp import syntax
from pi_lsp.edit.normalise import open_brackets
from pi_lsp.text import shared_ends, shared_start

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

_MOST_ERRORS = 1_000
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PREPROCESSED = ("c", "cpp", "objc")
_MACRO = re.compile(r"(?m)^\s*#\s*(?:if|el|define)|\b[A-Z][A-Z_\d]{2,} ?[(a-z]")
_LATER_BRANCH = re.compile(r"(?m)^[ \t]*#[ \t]*el.*(?:\n(?![ \t]*#[ \t]*(?:if|endif)).*)*+")
"""From `#else` or `#elif` on. Each branch may open the same block."""
_OUTERMOST = ("\n\ndef ", "\n\nasync def ", "\n\nclass ", "\n\n@")


class Breakage(NamedTuple):
    """A syntax error that the file did not have before."""

    line: int
    message: str
    by_reshaping: bool
    """Re-indenting is to blame for it, rather than the text that was asked for."""
    may_be_macro: bool = False
    """It may be no error, since a grammar cannot expand macros."""


def find_breakage(
    language: syntax.Language, before: str, after: str, as_given: str | None
) -> Breakage | None:
    """`as_given` is `after` without re-indenting, if there was any. Raises `ParseTimeout`."""
    # These two grammars overlook most faults of indentation, so a stricter parser goes first.
    part: Callable[[str], str] = str
    if language.name == "python":
        error_in, part = _python_error, _changed_part(before, [after, as_given or after])
    elif language.name == "yaml":
        error_in = _yaml_error
    else:
        return _tree_breakage(language, before, after, as_given)
    error = error_in(part(after))
    if error is None:
        return None
    if error_in(part(before)):  # it is broken already, a template, or in newer syntax
        return _tree_breakage(language, before, after, as_given)
    by_reshaping = as_given is not None and _is_reshaped_into(error, error_in(part(as_given)))
    return Breakage(error.lineno or 1, error.msg, by_reshaping)


def _changed_part(before: str, versions: Sequence[str]) -> Callable[[str], str]:
    """A function that cuts any of these texts down to the outermost definitions that differ.

    Those compile by themselves if the file does. Their lines keep their numbers.
    """
    start, kept = map(min, zip(*(shared_ends(before, it) for it in versions), strict=True))
    first = max(before.rfind(opening, 0, start) for opening in _OUTERMOST) + 1
    ends = (before.find(opening, len(before) - kept) for opening in _OUTERMOST)
    rest = len(before) - min((end for end in ends if end >= 0), default=len(before))
    texts = [before[:first], *(it[first : len(it) - rest] for it in (before, *versions))]
    cuts_a_string = any(text.count(quote) % 2 for text in texts for quote in ('"""', "'''"))
    if cuts_a_string or any("__future__" in text for text in texts[1:]):
        return str
    above = "\n" * before.count("\n", 0, first)
    below = "\ndef _(): pass" if rest else ""  # for a decorator that the part ends with
    return lambda text: above + text[first : len(text) - rest] + below


def _python_error(source: str) -> SyntaxError | None:
    """Compiling runs none of the code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))
    return None


def _yaml_error(source: str) -> SyntaxError | None:
    """Parsing builds no object. An error is mostly one of indentation, so it is given as that."""
    try:
        deque(yaml.parse(source, _YAML_LOADER), maxlen=0)
    except yaml.MarkedYAMLError as error:
        row = error.problem_mark.line if error.problem_mark else 0
        line = min(row, source.rstrip().count("\n")) + 1
        return IndentationError(error.problem or "not valid yaml", ("<edit>", line, 0, None))
    except (yaml.YAMLError, UnicodeError) as error:
        return SyntaxError(str(error).partition("\n")[0])
    return None


def _is_reshaped_into(error: SyntaxError, own: SyntaxError | None) -> bool:
    """`own` is the error in the text as it was given."""
    return own is None or (isinstance(error, IndentationError) and own.lineno != error.lineno)


def _tree_breakage(
    language: syntax.Language, before: str, after: str, as_given: str | None
) -> Breakage | None:
    data = _encoded(after)
    tree = syntax.parse(language, data)
    errors = _errors(tree)
    if not errors:
        return None
    earlier = _encoded(before)
    tolerated = len(_errors(_reparse(language, tree, data, earlier)))
    if len(errors) <= tolerated:
        return None
    changed = shared_start(data, earlier)
    error = next((node for node in errors if node.end_byte >= changed), errors[-1])
    # Recovery may wrap much sound code above the change into the same error.
    offset = max(error.start_byte, changed) if error.end_byte >= changed else error.start_byte
    message = f"`{error.type}` is missing" if error.is_missing else f"not valid {language.name}"
    line = data.count(b"\n", 0, min(offset, len(data.rstrip()))) + 1
    by_reshaping = False
    if as_given is not None:
        own = _errors(_reparse(language, tree, data, _encoded(as_given)))
        is_same = bool(own) and own[0].start_point.row == errors[0].start_point.row
        by_reshaping = len(own) <= tolerated or (language.name == "yaml" and not is_same)
    may_be_macro = language.name in _PREPROCESSED and _is_macro_work(before, after, tolerated > 0)
    return Breakage(line, message, by_reshaping, may_be_macro)


def _is_macro_work(before: str, after: str, had_errors: bool) -> bool:
    """Whether brackets still pair, and the change has a macro or the grammar stumbled before."""
    start, kept = shared_ends(before, after)
    changed = after[after.rfind("\n", 0, start) + 1 : len(after) - kept]
    first_branches = _LATER_BRANCH.sub("", before), _LATER_BRANCH.sub("", after)
    still_pair = any(
        all(open_brackets(old, kind) == open_brackets(new, kind) for kind in "([{")
        for old, new in ((before, after), first_branches)
    )
    return still_pair and (had_errors or _MACRO.search(changed) is not None)


def _encoded(text: str) -> bytes:
    """Some grammars want the last line ended."""
    return text.encode(errors="replace") + b"\n"


def _errors(tree: Tree) -> list[Node]:
    """The innermost nodes that are errors or were made up to get past one, in order."""
    errors: list[Node] = []
    pending = [tree.root_node] if tree.root_node.has_error else []
    while pending and len(errors) < _MOST_ERRORS:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not inner:
            errors.append(node)
    return errors


def _reparse(language: syntax.Language, tree: Tree, data: bytes, other: bytes) -> Tree:
    """The tree of `other`, parsing only where it differs from the `data` of `tree`."""
    edited = tree.copy()
    syntax.record_edit(edited, data, other)
    return syntax.parse(language, other, old=edited)
