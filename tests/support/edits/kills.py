"""Kills `pi-lsp edit` at random moments of its writing, and looks at what is left."""

import random
import subprocess
import time
from collections import Counter

FILES = 40
_FILLER = "".join(f"line_{n} = {n}\n" for n in range(300))


def _text(version):
    return f"version = {version}\n{_FILLER}"


def _start(root):
    block = "<<<<<<< SEARCH\nversion = 0\n=======\nversion = 1\n>>>>>>> REPLACE"
    process = subprocess.Popen(
        ["pi-lsp", "edit"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    with process.stdin:
        process.stdin.write("".join(f"f{n}.py\n{block}\n" for n in range(FILES)).encode())
    return process


def _reset(root):
    for n in range(FILES):
        (root / f"f{n}.py").write_text(_text(0))


def _strays(root):
    return {path.name for path in root.iterdir() if path.suffix != ".py"} - {".git"}


def _versions(root):
    known = {_text(0): "old", _text(1): "new"}
    return {known.get((root / f"f{n}.py").read_text(), "damaged") for n in range(FILES)}


def kill_patches(root, kills, seed):
    """How often the files were left "old", "new" or "new and old"; anything else is a fault."""
    rng, states = random.Random(seed), Counter()
    while states.total() < kills:
        _reset(root)
        earlier, process = _strays(root), _start(root)
        # Half of the kills fall while files are staged, and half while they are renamed.
        staged, watched = rng.randint(1, FILES), root / f"f{rng.randrange(FILES)}.py"
        inode, in_staging = watched.stat().st_ino, rng.random() < 0.5
        while process.poll() is None and watched.stat().st_ino == inode:
            if in_staging and len(_strays(root) - earlier) >= staged:
                break
            time.sleep(0.0001)
        process.kill()
        assert process.wait() <= 0, "the patch was refused"
        states[" and ".join(sorted(_versions(root)))] += 1
    _reset(root)
    if _start(root).wait() or _versions(root) != {"new"} or _strays(root):
        states["needed a clean-up"] += 1
    return states
