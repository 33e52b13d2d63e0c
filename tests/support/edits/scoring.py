"""Runs a case through the function that `pi.edit` calls."""

import json
from pathlib import Path

from pi_lsp.edit import Pair, edit_file
from pi_lsp.edit.files import PatchFiles
from pi_lsp.errors import Refusal
from pi_lsp.text import File
from pi_lsp.workspace import Buffers, Workspace

BOM = "\ufeff"
TABLE = [
    json.loads(line) for line in Path(__file__).with_name("edits.jsonl").read_bytes().splitlines()
]
REPORTED = [
    json.loads(line)
    for line in Path(__file__).with_name("reported.jsonl").read_bytes().splitlines()
]
"""Model-made cases, modelled on public bug reports. With `mayRefuse`, a refusal is right too."""


def outcome(case):
    """The whole file afterwards, or None if the edit is refused."""
    bom = BOM if case["text"].startswith(BOM) else ""
    file = File(case["path"], case["text"].removeprefix(bom))
    try:
        return bom + edit_file(file, [Pair(case["old"], case["new"])]).after
    except Refusal:
        return None


def files_of(root, texts):
    """Buffers stand in for the disk."""
    buffers = Buffers()
    for path, text in texts.items():
        buffers.put(root / path, File(path, text, 1))
    return PatchFiles(Workspace(root, buffers).snapshot(), lambda _: list(texts))
