import subprocess

from hypothesis import given, settings, strategies as st

from pi_lsp.text import File, FileEdit

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d\r", "e\x0c"]), max_size=30).map(
    "".join
)


@given(TEXTS, TEXTS)
def test_a_rewrite_gives_the_new_text(old, new):
    assert FileEdit.rewrite(File("a", old), new).after == new


@settings(max_examples=40)
@given(TEXTS, TEXTS)
def test_git_applies_the_diff(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("diff")
    (folder / "a").write_bytes(f"{old}x".encode())
    diff = FileEdit.rewrite(File("a", f"{old}x"), new).diff().diff
    subprocess.run(
        ["git", "apply"], cwd=folder, input=diff.encode(), check=True, capture_output=True
    )
    assert (folder / "a").read_bytes() == new.encode()


def test_edits_far_apart_among_identical_lines_stay_small():
    old = ["x = 0\n", "y = 0\n"] * 5_000
    new = [*old[:100], "first\n", *old[101:9_000], "second\n", *old[9_000:]]
    diff = FileEdit.rewrite(File("a", "".join(old)), "".join(new)).diff().diff
    changed = [line for line in diff.split("\n")[2:] if line.startswith(("+", "-"))]
    assert sorted(changed) == ["+first", "+second", "-x = 0"]
