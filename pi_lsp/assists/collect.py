"""Asks every source about a document. One that fails costs only its own part."""

import importlib
import logging
from typing import Any

from pi_lsp import limits
from pi_lsp.assists import SOURCES, Action, Document
from pi_lsp.text import Finding, Span

logger = logging.getLogger(__name__)


def findings_for(document: Document) -> list[Finding]:
    return _ask("findings", document)


def actions_for(document: Document, selection: Span) -> list[Action]:
    return _ask("actions", document, selection)


def _ask(question: str, document: Document, *arguments: object) -> list[Any]:
    answers: list[Any] = []
    for source in SOURCES if len(document.file.text) <= limits.FILE_BYTES else ():
        try:
            module = importlib.import_module(f"pi_lsp.assists.{source}")
            if function := getattr(module, question, None):
                answers += function(document, *arguments)
        except Exception:
            logger.exception("The %s of %s failed on %s", question, source, document.file.path)
    return answers
