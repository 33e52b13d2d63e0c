"""What of a report is worth stashing."""

import pytest

from pi_lsp.app import save_report, without_footer
from pi_lsp.usage import Usage

ANSWER = "# Question\n\nThe answer.\n"
WARNING = "\n> Warning: The reranker failed.\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_answer_loses_its_usage_line_and_warnings(tmp_path, ending):
    report = f"{ANSWER}\n---\n\nUsage: {Usage(1_200, 30)}\n{WARNING}".replace("\n", ending)
    assert without_footer(tmp_path, report).split() == ANSWER.split()


def test_a_warning_alone_goes_only_if_it_ends_a_report(tmp_path):
    assert without_footer(tmp_path, ANSWER + WARNING) == ANSWER + WARNING
    save_report(tmp_path, "librarian", ANSWER + WARNING)
    assert without_footer(tmp_path, ANSWER + WARNING) == ANSWER
