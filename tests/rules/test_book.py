"""What other features ask of the rules."""

from pi_lsp.rules import Briefer
from pi_lsp.text import File


def test_a_conversation_gets_each_rule_once_and_the_global_ones_unasked(rules):
    rules.repo.write(
        {
            ".claude/rules/kind.md": "Be kind.",
            ".claude/rules/python.md": "---\npaths: '*.py'\n---\nAnnotate.",
        }
    )
    briefer, snapshot = Briefer(rules.project.rules), rules.rule_set.snapshot
    assert briefer.brief(snapshot, []).text == "## Rule kind (for every file)\n\nBe kind."
    assert briefer.brief(snapshot, ["a.py"]).text == "## Rule python (for *.py)\n\nAnnotate."
    assert briefer.brief(snapshot, ["b.py"]).text == ""


def test_only_what_a_change_adds_is_newly_broken(rules):
    rules.write("checks:\n- {forbid: bad, message: No}")
    changes = [
        (File("a.txt", "bad old\n"), File("a.txt", "first\nbad old\nbad new\n")),
        (None, File("b.txt", "bad\n")),
    ]
    assert rules.project.rules.newly_broken(rules.rule_set.snapshot, changes) == [
        "a.txt:3 breaks the rule style: No",
        "b.txt:1 breaks the rule style: No",
    ]
