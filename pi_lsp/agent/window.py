"""Keeping each request inside the model's context window, with the question in it.

A server may refuse what does not fit, or drop the oldest messages without a word. So the
conversation is shortened here first, where the question is known and the rest can give way.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.agent.tools import truncate
from pi_lsp.providers import Message, Profile, Reply

SMALLEST_WINDOW = 2_048

_USUAL_WINDOW = 4_096
_BYTES_PER_TOKEN = 3.0  # assumed until the server has counted
_MOST_TRUSTED_BYTES_PER_TOKEN = 3.6
_DENSER = 0.7  # what the estimate is scaled by when the server proves it wrong
_MOST_BYTES_PER_TOKEN = 8  # no tokenizer packs text tighter: some of it was not read
_SUSPECT_BYTES_PER_TOKEN = 4.5
_MESSAGE_BYTES = 20
_REPLY_SHARE = 0.25
_MOST_REPLY_SHARE = 0.5
_MOST_REPLY_TOKENS = 8_192
_SHORTEST_OUTPUT = 200
_SLACK = 0.85  # cutting further than is needed lets the next requests share a cached prefix
_UNREAD_SHARE = 1 / 3
_MISSING_SHARE = 0.35
_FEWEST_MISSING_TOKENS = 256


class _Count(NamedTuple):
    """A request's size, and the server's count of it."""

    messages: int
    size: int
    tokens: int


class Window:
    """Chooses what to send of a growing history. Its methods mask text, so they need a thread.

    What the model has read is cut from later requests alone. What it has not read yet is cut in
    `messages` too, so that they hold exactly what it was given.
    """

    def __init__(
        self, messages: list[Message], profile: Profile, overhead: int, reply_tokens: int | None
    ) -> None:
        self.profile = profile
        self.has_cut = False
        self._messages = messages
        self._question = max(
            (n for n, it in enumerate(messages) if it["role"] == "user"), default=0
        )
        self._overhead = overhead
        self._reply_tokens = reply_tokens or _MOST_REPLY_TOKENS
        self._reply_share = _REPLY_SHARE
        self._bytes_per_token = _BYTES_PER_TOKEN
        self._most_bytes_per_token = _MOST_TRUSTED_BYTES_PER_TOKEN
        self._shortened: dict[int, Message | None] = {}
        """What is sent in place of a message; None for nothing."""
        self._last: _Count | None = None

    def fitted(self) -> list[Message]:
        """The messages for the next request."""
        if (room := self._room()) and self._size() > room:
            self._shrink(room)
        return [message for _, message in self._sent()]

    def reply_limit(self, wanted: int | None) -> int | None:
        """Some servers refuse a request that allows a longer reply than there is room for."""
        window = self.profile.window
        if wanted is None or window is None:
            return wanted
        left = int(window - self._size() / self._bytes_per_token)
        return min(wanted, max(left, int(window * _REPLY_SHARE)))

    def is_overfull(self) -> bool:
        """Whether what cannot be cut is too long by itself."""
        window = self.profile.window
        return window is not None and self._size() > window * self._most_bytes_per_token

    def make_room(self, stated: int | None) -> bool:
        """After a request that was too long. False when nothing more can be cut.

        `stated` is the window, if the server's refusal gave it.
        """
        profile, before = self.profile, self._size()
        if stated and stated != profile.window and not profile.window_is_stated:
            profile.window = min(stated, profile.window or stated)
        if profile.window is None:
            outputs = sum(_size_of(it) for _, it in self._sent() if it["role"] == "tool")
            self._cut_output(before - outputs // 2)
            return self._size() < before
        if self._room() >= before:
            shown = before / (profile.window * (1 - self._reply_share))
            self._bytes_per_token = self._most_bytes_per_token = shown * _DENSER
        self._shrink(self._room())
        return self._size() < before

    def make_room_for_reply(self, reply: Reply) -> bool:
        """After a reply that was cut off. False unless a full window did it, and room was made."""
        profile, total = self.profile, reply.prompt_tokens + reply.output_tokens
        is_full = total >= profile.window * 0.98 if profile.window else not reply.text
        if not is_full or self._reply_share == _MOST_REPLY_SHARE:
            return False
        before = self._size()
        self._reply_share, self._reply_tokens = _MOST_REPLY_SHARE, 2 * self._reply_tokens
        if profile.window is None:
            return self.make_room(None)
        self._shrink(self._room())
        return self._size() < before

    def was_read_whole(self, reply: Reply, *, may_drop: bool) -> bool:
        """Learn from the server's count of the latest request, and say whether it read all of it.

        With `may_drop`, a count that falls or lags while the history grows shows a loss.
        """
        count = _Count(len(self._messages), self._size(), reply.prompt_tokens)
        if not count.tokens:
            return True
        density = count.size / count.tokens
        # Ollama cuts a prompt to its window, which is a power of two, and counts what is left.
        is_clipped = count.tokens >= SMALLEST_WINDOW and count.tokens.bit_count() == 1
        densest = _SUSPECT_BYTES_PER_TOKEN if may_drop and is_clipped else _MOST_BYTES_PER_TOKEN
        if count.tokens >= SMALLEST_WINDOW * 0.97 and density > densest:
            return False
        if may_drop and self._lags(count):
            return False
        if density <= _MOST_BYTES_PER_TOKEN:
            self._last = count
            self._bytes_per_token = min(density * 0.9, self._most_bytes_per_token)
        return True

    def guess(self, counted: int = 0) -> int:
        """The window of a server that drops messages: the first usual size to hold its counts."""
        proven = max(counted, self._last.tokens if self._last else 0)
        needed = self._size() / (self._last.size / self._last.tokens if self._last else 4)
        window = _USUAL_WINDOW if needed > _USUAL_WINDOW else SMALLEST_WINDOW
        while window < proven:
            window *= 2
        return window

    def _lags(self, count: _Count) -> bool:
        """Whether the server's count grew so much less than the request that messages were lost."""
        last, window = self._last, self.profile.window
        if last is None or count.size <= last.size or count.tokens == last.tokens:
            return False
        growth = (count.size - last.size) * last.tokens / last.size
        expected = last.tokens + growth
        stated = window if window and self.profile.window_is_stated else SMALLEST_WINDOW
        # A chat template drops the reasoning before the latest user message, and loses nothing.
        was_asked = any(it["role"] == "user" for it in self._messages[last.messages :])
        has_reasoning = any(key.startswith("reasoning") for it in self._messages for key in it)
        if expected <= stated or (was_asked and has_reasoning):
            return False
        missing = expected - count.tokens
        return count.tokens < last.tokens or missing > max(
            growth * _MISSING_SHARE, _FEWEST_MISSING_TOKENS
        )

    def _room(self) -> int:
        """The bytes that a request may hold; 0 when the window is not known."""
        window = self.profile.window or 0
        reply = min(window * self._reply_share, self._reply_tokens)
        return int((window - reply) * self._bytes_per_token)

    def _sent(self) -> list[tuple[int, Message]]:
        current = ((n, self._shortened.get(n, it)) for n, it in enumerate(self._messages))
        return [(n, message) for n, message in current if message]

    def _size(self) -> int:
        return self._overhead + sum(_size_of(message) for _, message in self._sent())

    def _shrink(self, room: int) -> None:
        """Old output gives way first, and earlier questions and answers last."""
        read = self._last_reply()
        sent = self._sent()
        outputs = [n for n, it in sent if it["role"] == "tool"]
        cuttable = [*outputs, *(n for n, it in sent if "question_chars" in it)]
        unread = [n for n in cuttable if n > read]
        self._cut_in_turn([n for n in cuttable if n < read], int(room * _SLACK))
        self._cut_evenly(unread, room, int(room * _UNREAD_SHARE))
        self._drop([n for n, it in sent if it.get("tool_calls") and n < read], room)
        self._cut_evenly(unread, room, 0)
        earlier = [n for n, it in sent if it["role"] == "user" and n < self._question]
        self._drop(earlier, room)

    def _cut_output(self, room: int) -> None:
        outputs = [n for n, it in self._sent() if it["role"] == "tool"]
        read = self._last_reply()
        self._cut_in_turn([n for n in outputs if n < read], room)
        self._cut_evenly([n for n in outputs if n > read], room, 0)

    def _last_reply(self) -> int:
        replies = (n for n, it in enumerate(self._messages) if it["role"] == "assistant")
        return max(replies, default=-1)

    def _cut_in_turn(self, positions: Sequence[int], room: int) -> None:
        excess = self._size() - room
        for n in positions:
            if excess > 0:
                excess -= self._cut(n, self._spare(n) - excess)

    def _cut_evenly(self, positions: Sequence[int], room: int, floor: int) -> None:
        """Share what room there is, but at least `floor` bytes. Short texts stay whole."""
        spare = {n: self._spare(n) for n in positions}
        left = max(room - self._size() + sum(spare.values()), floor)
        for taken, n in enumerate(sorted(spare, key=spare.__getitem__)):
            share = left // (len(spare) - taken)
            left -= spare[n] - self._cut(n, share)
            if shortened := self._shortened.get(n):
                self._messages[n] = shortened

    def _spare(self, n: int) -> int:
        """The bytes of a message that may be cut."""
        message = self._shortened.get(n) or self._messages[n]
        return _bytes(message["content"][message.get("question_chars", 0) :])

    def _cut(self, n: int, keep: int) -> int:
        """Leave about `keep` of a message's spare bytes. Gives the number that went."""
        message, spare = self._shortened.get(n) or self._messages[n], self._spare(n)
        keep = max(keep, _SHORTEST_OUTPUT)
        if spare <= max(keep, 2 * _SHORTEST_OUTPUT):
            return 0
        start = message.get("question_chars", 0)
        question, rest = message["content"][:start], message["content"][start:]
        content = question + truncate(rest, len(rest) * keep // spare)
        self._shortened[n], self.has_cut = {**message, "content": content}, True
        return spare - self._spare(n)

    def _drop(self, starts: Sequence[int], room: int) -> None:
        """Leave out whole turns, oldest first: calls with their output, or a question with all."""
        for start in starts:
            if self._size() <= room:
                return
            is_question = self._messages[start]["role"] == "user"
            members = ("assistant", "tool") if is_question else ("tool",)
            self._shortened[start], self.has_cut = None, True
            for n in range(start + 1, len(self._messages)):
                if self._messages[n]["role"] not in members:
                    break
                self._shortened[n] = None


def _size_of(message: Message) -> int:
    """Reasoning is left out: only some servers count it, and then the count corrects for it."""
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return _MESSAGE_BYTES + _bytes(message.get("content") or "") + len(json.dumps(calls))


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
