import threading

from pi_lsp.rules.review.findings import ReviewFinding, ReviewFindings
from pi_lsp.text import File, Span


class Interrupted(str):
    """A path that lets another thread try to keep a review in the middle of keeping this one."""

    def __hash__(self):
        if interrupt := self.__dict__.pop("interrupt", None):
            interrupt.start()
            interrupt.join(0.1)  # it ends at once unless a lock holds it back
        return super().__hash__()


def test_reviews_that_end_together_are_all_kept(rules):
    rules.write("")
    [style] = rules.rule_set.load_all()
    finding = ReviewFinding(Span(0, 1), style.source.file, "Keep it tidy.", "Untidy")
    kept = ReviewFindings()
    first, second = File(Interrupted("a.py"), "a\n"), File("b.py", "b\n")
    other = first.path.interrupt = threading.Thread(target=kept.keep, args=(second, [finding]))

    kept.keep(first, [finding])
    other.join()
    assert [len([*kept.still_valid(file, [style])]) for file in (first, second)] == [1, 1]
