"""Showing an answer while it is written.

What is shown is always the finished form of some beginning of the answer: masked, checked and made
safe as a whole, never chunk by chunk. So no border between chunks can let anything through.
"""

import asyncio
import re
import string
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from pi_lsp.providers import Message, visible_text

_SHORTEST_PAUSE_SECONDS = 0.03
_PAUSE_PER_WORK = 40  # so that several drafts together leave the editor's requests alone
_LONGEST_PAUSE_SECONDS = 2.0
_LONGEST_MARKUP = 500
_IN_A_WORD = string.ascii_letters + string.digits + string.punctuation

_KEY_BLOCK = re.compile(r"-----BEGIN(?!.*-----END [A-Z ]*-----)(?: [A-Z ]*(?:-|$)|$)", re.DOTALL)
_MARKUP = re.compile(r"!?\[|\]\(?|\)|<[A-Za-z/]|>")
# A quoted path that "(lines 1-9)" may follow, and the definition of a link.
_UNFINISHED = re.compile(r"`[^`\s]+`,? (?:\([Ll]ines? )?\Z|^ {0,3}\[[^\]]+\]:.*\Z", re.MULTILINE)
_FIRST_WORD = re.compile(r"[A-Z][a-z]{0,9}")


class Draft:
    """The answer so far, for a front end.

    `finish(text, messages)` gives a text's final form, on a thread; `messages` are those that the
    model had when it wrote it. `show(text, replace)` adds to what is shown, or replaces it.
    """

    def __init__(
        self,
        finish: Callable[[str, Sequence[Message]], str],
        show: Callable[[str, bool], None],
    ) -> None:
        self._finish = finish
        self._show = show
        self._pieces: list[str] = []
        self._messages: Sequence[Message] = ()
        self._shown = ""
        self._changed = asyncio.Event()

    def begin(self, messages: Sequence[Message]) -> None:
        """A new reply starts. What is shown was only a note beside calls, or a failed attempt."""
        self._pieces, self._messages = [], list(messages)
        self._update("")

    def add(self, piece: str) -> None:
        self._pieces.append(piece)
        self._changed.set()

    @asynccontextmanager
    async def showing(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_showing())
        try:
            yield
        finally:
            task.cancel()

    async def _keep_showing(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            pieces = self._pieces
            text, work = await asyncio.to_thread(self._finished, "".join(pieces), self._messages)
            pause = min(work * _PAUSE_PER_WORK, _LONGEST_PAUSE_SECONDS + work) if text else work
            if pieces is self._pieces and not self._shown.startswith(text):
                self._update(text)
                pause = max(pause, _SHORTEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    def _finished(self, content: str, messages: Sequence[Message]) -> tuple[str, float]:
        """The text to show, and the time that it took, which a busy machine lengthens."""
        started = time.perf_counter()
        text = self._finish(stable_prefix(visible_text(content)).rstrip(), messages)
        return text, time.perf_counter() - started

    def _update(self, text: str) -> None:
        if not text.startswith(self._shown):
            self._show(text, True)
        elif text != self._shown:
            self._show(text[len(self._shown) :], False)
        self._shown = text


def stable_prefix(text: str) -> str:
    """Without the end that what follows could still turn into a secret, a link or a citation."""
    if _FIRST_WORD.fullmatch(text):
        return text
    end = len(text.rstrip(_IN_A_WORD))
    if key := _KEY_BLOCK.search(text, 0, end):
        end = key.start()
    start = max(end - _LONGEST_MARKUP, text.rfind("\n\n", 0, end), 0)
    if unfinished := _UNFINISHED.search(text, start, end):
        end = unfinished.start()
    return text[: _first_open_markup(text, start, end)]


def _first_open_markup(text: str, start: int, end: int) -> int:
    """Where the first link, image or tag that is still open begins; else `end`."""
    awaited: list[tuple[str, int]] = []
    for match in _MARKUP.finditer(text, start, end):
        mark = match[0]
        if mark.endswith("["):
            awaited.append(("]", match.start()))
        elif mark.startswith("<"):
            awaited.append((">", match.start()))
        elif awaited and mark.startswith(awaited[-1][0]):
            _, opening = awaited.pop()
            if mark == "](":
                awaited.append((")", opening))
    return awaited[0][1] if awaited else end
