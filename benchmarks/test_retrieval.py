import pytest

from benchmarks.retrieval import Case, ndcg, set_scores


def case(repo, *relevant):
    return Case(repo, "questions", "", "", frozenset(relevant))


def test_ndcg_discounts_by_rank_and_stops_at_ten():
    assert ndcg(case("r", "a", "b"), ["b", "a", "x"]) == 1
    assert ndcg(case("r", "a"), ["x", "y", "a"]) == 0.5
    assert ndcg(case("r", "a", "b"), ["a"]) == pytest.approx(0.613, abs=0.001)
    assert ndcg(case("r", "a"), [*"0123456789", "a"]) == 0


def test_each_repository_counts_the_same_however_many_cases_it_has():
    rankings = [(case("big", "a"), ["a"])] * 3 + [(case("small", "a"), [])]
    assert set_scores(rankings) == {"questions": 0.5}
