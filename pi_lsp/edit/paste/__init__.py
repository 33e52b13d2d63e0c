"""Patches that were pasted into an open document. Knows no protocol."""

from pi_lsp.edit.paste.pastes import Paste as Paste, Pastes as Pastes
