"""What people would use instead of explore. Each ranks a tree's files for its cases.

To be fair to them, they search only source files unless the answer is a document or a setting.
"""

import json
import math
import re
import subprocess
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path

from benchmarks.retrieval import DEPTH, Answer, Case, Found
from pi_lsp.explore.query.vocabulary import STOP_WORDS

Answers = dict[Case, Answer]

_SOURCE = (".c", ".cc", ".cpp", ".cs", ".go", ".h", ".hpp", ".java", ".js", ".jsx", ".kt", ".lua")
_SOURCE += (".mjs", ".php", ".py", ".pyx", ".rb", ".rs", ".swift", ".ts", ".tsx", ".vue")


def ripgrep(root: Path, cases: list[Case]) -> Answers:
    """By the number of lines that hold any word of the query."""
    answers = {}
    for case in cases:
        patterns = [f"--regexp={word}" for word in dict.fromkeys(_words(case.query))] or [
            "--regexp=^$"
        ]
        lines = _rg(root, "--count", "--ignore-case", "--null", *patterns)
        counts = {path: int(count) for path, count in (line.split("\0") for line in lines)}
        answers[case] = _best(case, counts)
    return answers


def bm25(root: Path, cases: list[Case]) -> Answers:
    """Okapi BM25 over whole files, with stop words and nothing else."""

    @cache
    def words_in(path: str) -> Counter[str]:
        return _count_words((root / path).read_bytes())

    paths = _rg(root, "--files")
    answers = {}
    for case in cases:
        files = {path: words_in(path) for path in paths if _is_searched(case, path)}
        lengths = {path: words.total() for path, words in files.items()}
        mean = sum(lengths.values()) / len(files)
        scores: dict[str, float] = {}
        for word in dict.fromkeys(_words(case.query)):
            counts = {path: words[word] for path, words in files.items() if word in words}
            rarity = math.log(1 + (len(files) - len(counts) + 0.5) / (len(counts) + 0.5))
            for path, count in counts.items():
                saturation = 1.2 * (0.25 + 0.75 * lengths[path] / mean)
                scores[path] = scores.get(path, 0) + rarity * count / (count + saturation)
        answers[case] = _best(case, scores)
    return answers


def semble(root: Path, cases: list[Case], python: str, embeddings: bool) -> Answers:
    """Its chunks, each judged by its middle line, and their files.

    `python` is an interpreter that has semble.
    """
    queries = [(case.query, case.directory, case.set == "docs") for case in cases]
    request = {"root": str(root), "embeddings": embeddings, "queries": queries}
    script = Path(__file__).with_name("run_semble.py")
    reply = subprocess.check_output([python, "-P", script], input=json.dumps(request), text=True)
    answers = {}
    for case, chunks in zip(cases, json.loads(reply), strict=True):
        files = dict.fromkeys(Found(path) for path, _ in chunks)
        answers[case] = Answer(list(files), [Found(path, line) for path, line in chunks])
    return answers


@lru_cache(maxsize=8_192)
def _count_words(data: bytes) -> Counter[str]:
    """Remembered, since most files are the same in the next bug report's tree."""
    return Counter(() if b"\0" in data else _words(data.decode(errors="replace")))


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w\w+", text.lower()) if word not in STOP_WORDS]


def _rg(root: Path, *arguments: str) -> list[str]:
    command = ["rg", "--no-config", "--hidden", "--glob=!.git", *arguments]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    return done.stdout.decode().splitlines()


def _is_searched(case: Case, path: str) -> bool:
    inside = not case.directory or path.startswith(f"{case.directory}/")
    return inside and (case.set == "docs" or path.endswith(_SOURCE))


def _best(case: Case, scores: dict[str, float] | dict[str, int]) -> Answer:
    paths = [path for path in scores if _is_searched(case, path)]
    return Answer(
        [Found(path) for path in sorted(paths, key=lambda path: (-scores[path], path))[:DEPTH]]
    )
