"""Which library a question is about, and at which version."""

import re

from pi_lsp.librarian import names
from pi_lsp.librarian.pins import Pins
from pi_lsp.librarian.records import Pin, Question
from pi_lsp.librarian.versions import version_in

_MENTIONS = 3
_WITH_VERSION = re.compile(r"(\S.*?)(?:\s*(?:@|==)\s*|\s+)([vV]?\d\S*)")


class Subject:
    """Reads manifests, so make it and ask it off the event loop.

    `library` is the package's name: the one asked about, else a dependency that the query names.
    """

    def __init__(self, question: Question, workspace: Pins) -> None:
        self._workspace = workspace
        given = (question.library or "").strip()
        mentioned = [given] if given else workspace.mentioned(question.query)[:_MENTIONS]
        self.library = mentioned[0] if mentioned else None
        found: list[Pin | None]
        written = _WITH_VERSION.fullmatch(given)
        if written and (version := version_in(written[2])) and not given.startswith("/"):
            self.library, found = written[1], [Pin(written[1], version, "." in version)]
        else:
            found = [workspace.find(name) for name in mentioned]
        self.pin = found[0] if found else None
        self.pins = [*dict.fromkeys(filter(None, found))]
        if self.pin and self.library and names.short(self.library) != names.short(self.pin.name):
            self.library = self.pin.name

    def pin_of(self, name: str) -> Pin | None:
        """For any library that a model asks about. A version that the user gave wins."""
        if self.pin and names.key(name) == names.key(self.pin.name):
            return self.pin
        if self.pin and "/" not in name and names.short(name) == names.short(self.pin.name):
            return self.pin
        return self._workspace.find(name)
