"""Ranking pages by BM25F over the terms of a question that count."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pi_lsp.cache import code_version
from pi_lsp.index import FileCorpus, TextIndex
from pi_lsp.search import Array, Weight, bm25f, idf, terms, words
from pi_lsp.text import File, RelPath, one_line
from pi_lsp.wiki.vault.names import stem
from pi_lsp.wiki.vault.pages import Vault
from pi_lsp.wiki.vault.titles import titles_of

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
# In "how does X work" and "what does X mean", the verb is the question's frame, not its subject.
_OPENING = re.compile(r"\W*+(?:please )?(?:explain|describe|tell me) (?=\w)", re.IGNORECASE)
_FRAME = re.compile(
    r"\W*+(?:how(?! to | \w+ (?:I|we|you) )( .+) works?|what do(?:es)?( .+) mean)\W*+",
    re.IGNORECASE,
)
_CHINESE_QUESTION_WORDS = re.compile("为什么|為什麼|什么|什麼|怎么样|怎么|怎麼|如何|吗|嗎")
_HIRAGANA = re.compile("[\u3041-\u3096]+")
_HAN_RUN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]{2,}")

_WEIGHTS = {"names": Weight(4.0, 0.4), "headings": Weight(1.5, 0.5), "body": Weight(1.0, 0.75)}
_K1 = 1.2
_NAMED_SHARE = 0.5  # of the way to a full score, for the page whose title the query is
_HEADING = re.compile(r"[\r\n]#{1,6}[ \t]([^\r\n]*)")
_CHARACTER_WEIGHT = 0.3  # a Han character also counts in the two pairs that hold it


@dataclass(frozen=True)
class KeywordQuery:
    """A page matches when it holds any `enough` term, or all of `characters`."""

    enough: tuple[str, ...]
    characters: tuple[str, ...]
    """Han characters from longer words, which alone would match nearly every page."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.enough + self.characters


def parse_query(text: str) -> KeywordQuery:
    """Function words are left out, unless there are no others."""
    asked = words(_CHINESE_QUESTION_WORDS.sub(" ", _subject(text)))
    content = terms(" ".join(word for word in asked if word.lower() not in _STOP_WORDS))
    telling = [term for term in content if not _HIRAGANA.fullmatch(term)]
    kept = list(dict.fromkeys(telling or content or terms(text)))[:_MOST_TERMS]
    joined = set("".join(_HAN_RUN.findall(" ".join(asked))))
    return KeywordQuery(
        tuple(term for term in kept if term not in joined),
        tuple(term for term in kept if term in joined),
    )


def _subject(question: str) -> str:
    question = one_line(question)
    opening = _OPENING.match(question)
    question = question[opening.end() :] if opening else question
    frame = _FRAME.fullmatch(question)
    return (frame[1] or frame[2]) if frame else question


@dataclass(frozen=True)
class KeywordMatches:
    scores: Mapping[RelPath, float]
    """Best first, as a share of the most that the query could score."""
    weights: Mapping[str, float]
    """How much each term tells."""


@dataclass(frozen=True)
class KeywordView:
    """The index as it stands for one `vault`."""

    vault: Vault
    corpus: FileCorpus

    @property
    def warnings(self) -> list[str]:
        return [f"A page is not searched. {reason}" for reason in self.corpus.warnings]

    def match(self, query: KeywordQuery, limit: int) -> KeywordMatches:
        size = len(self.corpus)
        total, weights = np.zeros(size), {}
        any_term, all_characters = np.zeros(size, bool), np.full(size, bool(query.characters))
        for term in query.terms:
            score = bm25f(self.corpus, term, _WEIGHTS, _K1)
            if term in query.enough:
                any_term |= score > 0
            else:
                all_characters &= score > 0
            share = 1 if term in query.enough else _CHARACTER_WEIGHT
            weights[term] = share * idf(int(np.count_nonzero(score)), size)
            total += share * score
        docs = np.flatnonzero(any_term | all_characters)
        if len(docs):
            total /= sum(weights.values()) * (_K1 + 1)
            total += (1 - total) * _NAMED_SHARE * self._named(weights)
        if len(docs) > limit:
            docs = docs[total[docs] >= np.partition(total[docs], -limit)[-limit]]
        best = sorted((-total[doc], self.corpus.paths[doc]) for doc in docs.tolist())[:limit]
        return KeywordMatches({path: float(-score) for score, path in best}, weights)

    def _named(self, weights: Mapping[str, float]) -> Array:
        """For each page, from 0 to 1: how nearly the query is its title, no more and no less."""
        of_title, of_query = np.zeros((2, len(self.corpus)))
        for term, weight in weights.items():
            docs, counts, _ = self.corpus.postings("title", term)
            of_title[docs] += counts / self.corpus.lengths("title")[docs]
            of_query[docs] += weight / sum(weights.values())
        return np.asarray(of_title * of_query) ** 2


class KeywordIndex:
    """The postings of a vault's pages, open ones over saved ones. Safe to use from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[TextIndex, KeywordView] | None = None

    def view(self, vault: Vault) -> KeywordView:
        with self._lock:
            if self._latest and self._latest[1].vault is vault:
                return self._latest[1]
            if self._latest and self._latest[1].vault.layout == vault.layout:
                index = self._latest[0]
            else:
                version = code_version("wiki", "markdown")
                index = TextIndex(vault.layout.cache_folder / "postings", version, _fields)
            view = KeywordView(vault, index.view(vault.saved, vault.read_saved, vault.unsaved))
            self._latest = index, view
            return view


def _fields(file: File) -> dict[str, str]:
    titles = titles_of(file)
    names = dict.fromkeys([stem(file.path), titles.title, *titles.aliases])
    headings = _HEADING.findall(file.text, max(titles.content_start - 1, 0))
    return {
        "title": titles.title,
        "names": " ".join(names),
        "headings": " ".join(headings),
        "body": file.text,
    }
