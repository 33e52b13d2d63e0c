"""The tokeniser's cases, and the vectorised engine against a plain count."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pi_lsp.search import (
    Corpus,
    Layer,
    VectorCache,
    Weight,
    bm25f,
    count_lines,
    identifier,
    invert,
    merge,
    terms,
    window_height,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("getUserName", "get user name getusernam"),
        ("get_user_name()", "get user name getusernam"),
        ("HTTPResponse", "http respons httprespons"),
        ("parseURLs", "pars url parseurl"),
        ("sha256 x 404", "sha 256 sha256 404"),
        ("__init__", "init"),
        ("0xDEAD", "0xdead"),
        ("checked checking", "check check"),
        ("Caf\u00e9 cafe\u0301", "cafe cafe"),
        ("STRASSE Straße", "strass strass"),
        ("ПроверкаТокена", "проверка токена проверкатокена"),
        ("“quoted”—word🎉party", "quot word parti"),
        ("使用cache缓存", "使用 使 用 cach 缓存 缓 存"),
        ("ｷｬｯｼｭ", "キャ ャッ ッシ シュ"),
        ("हिन्दी", "हिन्दी"),
        ("A" * 200, ""),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


def test_spellings_of_an_identifier_agree():
    assert {identifier(name) for name in ("get_user", "GetUser", "get-user")} == {"getuser"}


PIECES = ["fooBar", "foo", "x", "_", " ", ".", "\n", "\n" * 24, "\n" * 800, "é", "缓存", "—", "42"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join)


def table_of(texts):
    return invert([text.encode() for text in texts], windows=True)


def check(corpus, texts, vocabulary):
    assert corpus.lengths("body").tolist() == [len(terms(text)) for text in texts]
    for term in vocabulary:
        expected = {}
        for doc, text in enumerate(texts):
            height = window_height(count_lines(text.encode()))
            lines = [at for at, line in enumerate(text.split("\n")) if term in terms(line)]
            if lines:
                mask = sum({1 << at // height for at in lines})
                expected[doc] = (Counter(terms(text))[term], mask)
        docs, counts, windows = corpus.postings("body", term)
        assert dict(zip(docs, zip(counts, windows, strict=True), strict=True)) == expected


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.tuples(TEXTS, st.booleans()), max_size=3), min_size=1, max_size=3))
def test_built_merged_and_layered_tables_hold_what_a_plain_count_finds(groups):
    kept = [text for group in groups for text, keep in group if keep]
    vocabulary = {term for group in groups for text, _ in group for term in terms(text)}
    parts = [
        (table_of([text for text, _ in group]), np.array([keep for _, keep in group], bool))
        for group in groups
    ]
    layers, first = [], 0
    for table, keep in parts:
        layers.append(Layer({"body": table}, np.where(keep, np.cumsum(keep) - 1 + first, -1)))
        first += keep.sum()

    check(Corpus.of({"body": table_of(kept)}), kept, vocabulary)
    check(Corpus.of({"body": merge(parts)}), kept, vocabulary)
    check(Corpus(layers, len(kept)), kept, vocabulary)


def test_words_that_differ_in_one_letter_stay_apart_at_any_length():
    words = [f"{'k' * at}q{'k' * (size - at)}" for size in range(1, 80) for at in range(size + 1)]
    table = invert([f"{word} {word}".encode() for word in words])
    assert sorted(table.docs) == list(range(len(words)))
    assert (len(table.keys), set(table.counts)) == (len(words), {2})


def test_merging_widens_document_numbers():
    table, everything = invert([b"word"] * 200), np.ones(200, bool)
    merged = Corpus.of({"body": merge([(table, everything), (table, everything)])})
    assert sorted(merged.postings("body", "word").docs) == list(range(400))


def test_bm25f_prefers_a_boosted_field_and_a_short_document():
    titles = [b"retry", b"other", b"other", b"other"]
    bodies = [b"some text", b"retry text", b"retry with much more text", b"some text"]
    corpus = Corpus.of({"title": invert(titles), "body": invert(bodies)})
    scores = bm25f(corpus, "retri", {"title": Weight(3), "body": Weight(1)})
    assert scores[0] > scores[1] > scores[2] > scores[3] == 0


def test_a_full_cache_of_vectors_drops_its_oldest(tmp_path):
    cache = VectorCache(tmp_path, "model", most=2)
    for key in (b"a", b"b", b"c"):
        cache.add({key: np.ones(2, np.float32)})
    assert cache.load().keys() == {b"b", b"c"}
