"""Wires the parts together and holds what outlives a request. Knows no protocol."""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.app import gate as gate, plan_mode as plan_mode, privacy as privacy
    from pi_lsp.app.app import MAX_PROJECTS as MAX_PROJECTS, App
    from pi_lsp.app.project import Project
    from pi_lsp.app.reports import (
        cannot_save as cannot_save,
        last_report as last_report,
        root_of_report as root_of_report,
        save_report as save_report,
        without_footer as without_footer,
    )
else:
    __getattr__ = lazy.exports(__name__)

__all__ = ["App", "Project"]
