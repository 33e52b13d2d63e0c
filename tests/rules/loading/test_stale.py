import sys

import pytest

from pi_lsp import system

FILES = [
    "src/api/users.py",
    "src/tour/__init__.py",
    "src/view.ts",
    "barn/rack.ts",
    "docs/index.md",
    "docs/a b.md",
    "web/lib/net/fetch.ts",
    "web/app/[id]/page.tsx",
    "one/twin.py",
    "two/twin.py",
]


@pytest.fixture(autouse=True)
def files(repo):
    repo.write(dict.fromkeys(FILES, "") | {".gitignore": "dist/\n", "web/.gitignore": "lib/gen/\n"})


@pytest.mark.parametrize(
    ("file", "prose", "mended"),
    [
        ("AGENTS.md", "Models are in `src/models.py`.", None),
        ("AGENTS.md", "Never edit `src/old/`.", None),
        ("AGENTS.md", "Helpers: `src/helpers`", None),
        ("AGENTS.md", "Call `lib/net/retry.ts:12`.", None),
        ("AGENTS.md", "Read `web/app/[id]/gone.tsx`.", None),
        ("AGENTS.md", "See [the guide](guide.md#top).", None),
        ("AGENTS.md", "See [it][ref].\n\n[ref]: docs/gone.md", None),
        ("AGENTS.md", "See [it](src/twin.py).", None),
        ("AGENTS.md", "See [it](src/index.md).", None),
        ("CLAUDE.md", "Also @docs/gone.md", None),
        ("AGENTS.md", "`shed/rack.ts` and `shed/rack.ts`", "`barn/rack.ts` and `barn/rack.ts`"),
        ("AGENTS.md", "In `src/users.py:3`.", "In `src/api/users.py:3`."),
        ("AGENTS.md", "In `src/tour.py`.", "In `src/tour`."),
        ("AGENTS.md", "In `src/view.js`.", "In `src/view.ts`."),
        ("AGENTS.md", "[`./rack.ts`](./rack.ts#L3)", "[`./barn/rack.ts`](./barn/rack.ts#L3)"),
        ("AGENTS.md", "[it](a%20b.md)", "[it](docs/a%20b.md)"),
        ("src/AGENTS.md", "[it](rack.ts)", "[it](../barn/rack.ts)"),
        (".cursor/rules/a.mdc", "[it](mdc:shed/rack.ts)", "[it](mdc:barn/rack.ts)"),
        (".claude/rules/a.md", "[it](../../shed/rack.ts)", "[it](../../barn/rack.ts)"),
    ],
)
def test_a_missing_path_is_reported_and_a_moved_one_mended(rules, file, prose, mended):
    rules.repo.write({file: prose})
    [stale] = rules.problems(file)
    assert "does not exist" in stale.finding.message
    assert (stale.fix is None) == (mended is None)
    if mended:
        rules.fix(stale, file)
        assert rules.repo.read(file) == mended
        assert rules.problems(file) == []


def test_what_exists_or_need_not_exist_is_left_alone(rules):
    lines = [
        "See `src/api/users.py`, `./src/api/`, `net/fetch.ts`, `lib/net/fetch` and `@/lib/a.ts`.",
        "Built into `dist/app.js` and `lib/gen/api.ts`, with `web/.env`.",
        "Create `src/widget.py`. Tests go beside it, e.g. `src/api/users_test.py`.",
        "Use `src/my-thing/a.py`, `src/[module]/a.py`, `src/*.py` or `src/<x>.py`.",
        "The former `src/all.py` was split. `src/old.py` no longer exists.",
        "Push to `origin/main` or `docs/fix-typo`; accept `text/html` and `Client.send`.",
        "Get `github.com/org/repo/a.go`, `/etc/hosts.txt`, `~/notes/a.md`, `.vscode/tasks.json`.",
        "[web](https://example.com/a.md), [top](#top), [route](/docs/start), [up](../other/a.md)",
        "[page](docs/index), <!-- a comment --> and Example: [schema](db/schema.sql)",
        "Examples:\n- `src/api/one.py`\n- [two](src/api/two.py)",
        "```\n`src/fenced.py` [a](gone.md)\n```",
    ]
    rules.repo.write({"AGENTS.md": "\n\n".join(lines)})
    assert [it.finding.message for it in rules.problems("AGENTS.md")] == []


def test_a_path_whose_whole_folder_is_gone_is_stale_if_git_knew_it(rules, repo):
    repo.write({"AGENTS.md": "Pins: `pins/linux.txt`, `jobs/nightly/` and `suite/report.json`."})
    repo.write({"pins/linux.txt": "", "jobs/nightly/run.sh": ""})
    repo.commit()
    repo.git("rm", "-rq", "pins")
    repo.commit()
    repo.git("rm", "-rq", "jobs")
    stale = [repo.read("AGENTS.md")[slice(*it.finding.span)] for it in rules.problems("AGENTS.md")]
    assert stale == ["pins/linux.txt", "jobs/nightly/"]


def test_windows_looks_for_nothing_on_another_machines_share(rules, monkeypatch):
    rules.repo.write(
        {".claude/rules/a.md": "---\npaths: '\\\\host\\x/*'\n---\n[a](\\\\\\\\host\\a.md)"}
    )
    if sys.platform != "win32":
        assert len(rules.problems(".claude/rules/a.md")) == 2
        monkeypatch.setattr(system, "is_unsafe_spelling", lambda raw, root: raw.startswith("\\\\"))
        rules.repo.write({"another.py": ""})  # the problems are cached for each listing
    assert rules.problems(".claude/rules/a.md") == []
