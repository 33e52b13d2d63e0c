import pytest

from benchmarks.retrieval import (
    Answer,
    Case,
    Definition,
    Figure,
    Found,
    files_hit,
    functions_hit,
    ndcg,
)


def case(repo, *relevant, query="", definitions=()):
    return Case(repo, "questions", query, "", frozenset(relevant), definitions)


def files(*paths):
    return Answer([Found(path) for path in paths])


def test_ndcg_discounts_by_rank_and_stops_at_ten():
    assert ndcg(case("r", "a", "b"), files("b", "a", "x")) == 1
    assert ndcg(case("r", "a"), files("x", "y", "a")) == 0.5
    assert ndcg(case("r", "a", "b"), files("a")) == pytest.approx(0.613, abs=0.001)
    assert ndcg(case("r", "a"), files(*"0123456789", "a")) == 0


def test_each_repository_counts_the_same_however_many_cases_it_has():
    answers = {case("big", "a", query=query): files("a") for query in "xyz"}
    assert Figure("", "questions", ndcg).of(answers | {case("small", "a"): files()}) == "0.500"


def test_a_bug_report_needs_every_file_or_as_many_as_are_looked_at():
    report, answer = case("r", "a", "b"), files("a", "x", "y", "b")
    assert [files_hit(report, answer, k, every=True) for k in (1, 3, 5)] == [True, False, True]
    assert files_hit(report, answer, 3)


def test_a_place_is_right_when_its_line_is_in_the_definition():
    question = case("r", "a", definitions=(Definition("a", 10, 20),))
    answer = Answer(places=[Found("a", 9), Found("b", 15), Found("a", 20)])
    assert [functions_hit(question, answer, k) for k in (2, 3)] == [False, True]
