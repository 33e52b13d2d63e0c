"""What people would use instead of explore. Each ranks a repository's files for its cases.

To be fair to them, they search only source files unless the answer is a document or a setting.
"""

import json
import math
import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

from benchmarks.retrieval import DEPTH, Case, Repository
from pi_lsp.explore.query.vocabulary import STOP_WORDS

Rankings = dict[Case, list[str]]

_SOURCE = (".c", ".cc", ".cpp", ".cs", ".go", ".h", ".hpp", ".java", ".js", ".jsx", ".kt", ".lua")
_SOURCE += (".mjs", ".php", ".py", ".pyx", ".rb", ".rs", ".swift", ".ts", ".tsx", ".vue")


def ripgrep(repository: Repository) -> Rankings:
    """By the number of lines that hold any word of the query."""
    rankings = {}
    for case in repository.cases:
        patterns = [f"--regexp={word}" for word in _words(case.query)] or ["--regexp=^$"]
        lines = _rg(repository.root, "--count", "--ignore-case", "--null", *patterns)
        counts = {path: int(count) for path, count in (line.split("\0") for line in lines)}
        rankings[case] = _best(case, counts)
    return rankings


def bm25(repository: Repository) -> Rankings:
    """Okapi BM25 over whole files, with stop words and nothing else."""

    @cache
    def words_in(path: str) -> Counter[str]:
        data = (repository.root / path).read_bytes()
        return Counter(() if b"\0" in data else _words(data.decode(errors="replace")))

    paths = _rg(repository.root, "--files")
    rankings = {}
    for case in repository.cases:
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
        rankings[case] = _best(case, scores)
    return rankings


def semble(repository: Repository, python: str, embeddings: bool) -> Rankings:
    """Files in the order of their best chunks. `python` is an interpreter that has semble."""
    queries = [(case.query, case.directory, case.set == "docs") for case in repository.cases]
    request = {"root": str(repository.root), "embeddings": embeddings, "queries": queries}
    script = Path(__file__).with_name("run_semble.py")
    reply = subprocess.check_output([python, "-P", script], input=json.dumps(request), text=True)
    return dict(zip(repository.cases, json.loads(reply), strict=True))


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


def _best(case: Case, scores: dict[str, float] | dict[str, int]) -> list[str]:
    paths = [path for path in scores if _is_searched(case, path)]
    return sorted(paths, key=lambda path: (-scores[path], path))[:DEPTH]
