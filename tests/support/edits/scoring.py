"""Runs a case through the function that `pi.edit` calls."""

import json
from pathlib import Path

from pi_lsp.edit import Pair, edit_file
from pi_lsp.errors import Refusal
from pi_lsp.text import File

BOM = "\ufeff"
TABLE = [
    json.loads(line) for line in Path(__file__).with_name("edits.jsonl").read_bytes().splitlines()
]


def outcome(case):
    """The whole file afterwards, or None if the edit is refused."""
    bom = BOM if case["text"].startswith(BOM) else ""
    file = File(case["path"], case["text"].removeprefix(bom))
    try:
        return bom + edit_file(file, [Pair(case["old"], case["new"])]).after
    except Refusal:
        return None
