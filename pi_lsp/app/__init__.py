"""Wires the parts together and holds what outlives a request. Knows no protocol.

Each part is imported on first use: a one-shot command pays only for what it runs.
"""

from pi_lsp.app.app import App
from pi_lsp.app.project import Project

__all__ = ["App", "Project"]
