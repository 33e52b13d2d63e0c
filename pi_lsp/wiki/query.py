"""Which of a question's terms count, and which are enough to make a page a match."""

import re
from dataclasses import dataclass

from pi_lsp.search import terms, words

_MOST_TERMS = 64
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """about an and any anything are as at be been but by can could did do does for from had
        has have how if in into is it its me my of on or our should so than that the their them
        then there these they this those to was we were what when where which who why will with
        would you your""",
    )
)
_CHINESE_QUESTION_WORDS = re.compile("为什么|為什麼|什么|什麼|怎么样|怎么|怎麼|如何|吗|嗎")
_HIRAGANA = re.compile("[\u3041-\u3096]+")
_HAN_RUN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]{2,}")


@dataclass(frozen=True)
class Query:
    """A page matches when it holds any `enough` term, or all of `characters`."""

    enough: tuple[str, ...]
    characters: tuple[str, ...]
    """Han characters from longer words, which alone would match nearly every page."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.enough + self.characters


def parse_query(text: str) -> Query:
    """Function words are left out, unless there are no others."""
    asked = words(_CHINESE_QUESTION_WORDS.sub(" ", text))
    found = terms(" ".join(word for word in asked if word.lower() not in _STOP_WORDS))
    found = [term for term in found if not _HIRAGANA.fullmatch(term)] or found or terms(text)
    found = list(dict.fromkeys(found))[:_MOST_TERMS]
    joined = set("".join(_HAN_RUN.findall(" ".join(asked))))
    return Query(
        tuple(term for term in found if term not in joined),
        tuple(term for term in found if term in joined),
    )
