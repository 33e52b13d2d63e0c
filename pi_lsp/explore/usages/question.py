"""Telling a question about a name's uses from any other."""

import re
from enum import Enum
from typing import NamedTuple

from pi_lsp.explore.query.parse import ParsedQuery


class Relation(Enum):
    USES = "who uses X"
    IMPACT = "what breaks if I change X"
    SUBTYPES = "subclasses of X"


class UsageQuestion(NamedTuple):
    """What is asked about X, and X as the question has it."""

    relation: Relation
    subject: str


_LONGEST_QUESTION = 300
_CHANGE = r"(?:chang|modif|edit|renam|remov|delet|refactor|touch|mov|drop)\w*"
_PART = r"(?:the (?:signature|behaviou?r|return (?:type|value)|name) of )?"
_DERIVES = r"(?:extends?|implements?|subclass(?:es)?|overrides?|(?:inherits?|derives?) from)"
_CUES = [
    (relation, re.compile(pattern, re.IGNORECASE))
    for relation, pattern in (
        (Relation.IMPACT, rf"(?:what|which)\b.{{0,40}}?\b(?:breaks?|affected|fails?|happens) "
         rf"(?:(?:if|when) (?:i|we|you) |by ){_CHANGE} {_PART}(.+)"),
        (Relation.IMPACT, r"(?:what|which)\b.{0,40}?\b(?:breaks?|affected|fails?) (?:if|when) "
         rf"(.+?) (?:is |were |gets )?{_CHANGE}"),
        (Relation.IMPACT, rf"(?:\w+ ){{0,3}}(?:impact|blast radius) of (?:{_CHANGE} )?{_PART}(.+)"),
        (Relation.IMPACT, rf"(?:is it safe to|can (?:i|we) safely) {_CHANGE} (.+)"),
        (Relation.SUBTYPES, r"(?:\w+ ){0,3}(?:subclass(?:es)?|subtypes|implementations"
         r"|implement[eo]rs|overrides|descendants|(?:child|derived) (?:classes|types)) of (.+)"),
        (Relation.SUBTYPES, r"(?:\w+ ){0,3}(?:who|what|(?:which|what) \w+"
         rf"|(?:classes|types|structs) that)(?: else| all)? {_DERIVES} (.+)"),
        (Relation.SUBTYPES, r"(?:find |show |list )?(\S+) (?:subclasses|subtypes|implementations)"),
    )
]  # fmt: skip


def usage_question(query: str, parsed: ParsedQuery) -> UsageQuestion | None:
    if len(query) <= _LONGEST_QUESTION:
        text = " ".join(query.split()).rstrip("?. ")
        for relation, cue in _CUES:
            if match := cue.fullmatch(text):
                return UsageQuestion(relation, match[1])
    return UsageQuestion(Relation.USES, parsed.subject) if parsed.subject else None
