"""From ranked places to an answer whose citations are checked."""

import asyncio
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import groupby

from pi_lsp import agent
from pi_lsp.agent import Budget, Draft, Journal, Message, Outcome, RunFailed, Thread
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.explore.answer import prompt
from pi_lsp.explore.answer.citations import CHANGED, UNVERIFIED, Citation, Evidence, check_citations
from pi_lsp.explore.answer.prompt import Inquiry, QuestionMessage
from pi_lsp.explore.answer.tools import CodeTools
from pi_lsp.explore.commands.scope import Scope
from pi_lsp.explore.hits import Place
from pi_lsp.markdown import make_safe
from pi_lsp.providers import Chat
from pi_lsp.rules import RuleBook
from pi_lsp.text import RelPath, counted, shorten
from pi_lsp.workspace import Snapshot

_CITED_PLACES = 50
_QUESTION_CHARS = 300

Digests = dict[RelPath, dict[int, int]]
"""For each line that the model was given, a checksum of the text that it had then."""


@dataclass(frozen=True)
class Answer:
    """A model's answer, or what it had found. `cited` has a place for each citation."""

    text: str | None
    citations: Sequence[Citation] = ()
    cited: Sequence[Place] = ()
    warnings: Sequence[str] = ()


async def answer_question(
    ctx: Context,
    chat: Chat,
    scope: Scope,
    inquiry: Inquiry,
    budget: Budget,
    *,
    library: str | None,
    follows: Thread | None,
) -> Answer:
    """Raises a Refusal when the model fails before it has found anything."""
    window = await agent.window_of(chat)
    exchange = await asyncio.to_thread(_Exchange, ctx, chat, scope, follows, window)
    with closing(exchange.code):
        messages = await asyncio.to_thread(exchange.messages, inquiry, budget)
        try:
            outcome = await agent.run(
                chat,
                messages,
                exchange.tools(),
                budget=budget,
                wrap_up=prompt.WRAP_UP,
                meter=ctx.meter,
                progress=ctx.caller.progress,
                draft=Draft(exchange.draft, ctx.caller.draft),
            )
        except RunFailed as failure:
            outcome = failure.outcome
            if not (outcome.text or outcome.calls):
                raise
            exchange.warnings.append(f"The model failed before it concluded. {failure}")
    now = scope.snapshot if scope.folder else ctx.project.workspace.snapshot()
    return await asyncio.to_thread(exchange.conclude, inquiry.query, outcome, now, library)


class _Exchange:
    """One question put to the model, alone or after earlier ones. It all belongs on a thread."""

    def __init__(
        self, ctx: Context, chat: Chat, scope: Scope, follows: Thread | None, window: int | None
    ) -> None:
        self.code = CodeTools(lambda: scope.snapshot, scope.index, chat.model.endpoint.secrets)
        self.warnings: list[str] = []
        self._ctx, self._scope, self._window = ctx, scope, window
        is_small = window is not None and window <= prompt.SMALL_WINDOW
        start = [agent.system(prompt.SHORT_SYSTEM if is_small else prompt.SYSTEM)]
        self._thread = follows or Thread([], start, {"read": {}, "run": None})
        self._earlier: Digests = {
            RelPath(path): {int(line): digest for line, digest in lines.items()}
            for path, lines in self._thread.state["read"].items()
        }
        self._paths = {*scope.snapshot.paths()}
        self._stale = _changed(self._earlier, scope.snapshot)
        self._draft_evidence: tuple[int, Evidence] | None = None

    def tools(self) -> list[agent.Tool]:
        """A follow-up gets those of the first question, which a provider's cache starts with."""
        is_short = self._thread.messages[0]["content"] == prompt.SHORT_SYSTEM
        return [it for it in self.code.tools() if not is_short or it.name in prompt.SHORT_TOOLS]

    def messages(self, inquiry: Inquiry, budget: Budget) -> list[Message]:
        known = {
            path: lines.keys() - self._stale.get(path, set())
            for path, lines in self._earlier.items()
        }
        opening = QuestionMessage(inquiry, self._scope.snapshot, self.code, self._window, known)
        if opening.is_query_cut():
            self.warnings.append("The question is too long for the model, so its middle was cut.")
        message = opening.message(budget.tool_calls, self._rules(inquiry), sorted(self._stale))
        return [*self._thread.messages, message]

    def draft(self, text: str, messages: Sequence[Message]) -> str:
        text = self.code.masked(text)
        if any(map(str.isdigit, text)):
            if self._draft_evidence is None or self._draft_evidence[0] != len(messages):
                seen = self._seen(messages)
                stale = {path: lines - seen.get(path, set()) for path, lines in self._stale.items()}
                self._draft_evidence = len(messages), self._evidence(seen, stale)
            text, _ = check_citations(text, self._draft_evidence[1])
        return make_safe(text)

    def conclude(self, query: str, outcome: Outcome, now: Snapshot, library: str | None) -> Answer:
        """Check the answer against the files as they are `now`, and keep the conversation."""
        warnings = [*outcome.warnings, *self.warnings]
        if not (outcome.text or outcome.calls):
            return Answer(None, warnings=warnings)
        seen = self._seen(outcome.messages)
        read = dict(self._earlier)
        for path, lines in seen.items():
            read[path] = read.get(path, {}) | _digests(self._scope.snapshot, path, lines)
        text = self.code.masked(outcome.text if outcome.concluded else _findings(outcome, seen))
        text, citations = check_citations(text, self._evidence(seen, _changed(read, now)))
        warnings += _doubts(citations, text)
        if outcome.concluded:
            warnings += self._keep(query, outcome, read, library)
        cited = [] if self._ctx.caller.is_model else self._places(citations, now)
        return Answer(make_safe(text), citations, cited, warnings)

    def _rules(self, inquiry: Inquiry) -> str:
        """The project's rules are not a package's. A follow-up is not given the same ones twice."""
        paths = [*inquiry.files, *(it.path for it in prompt.best_of_each_tier(inquiry.places))]
        book = self._ctx.project.part(RuleBook)
        text, warnings = book.briefing(self._ctx.snapshot, [] if self._scope.folder else paths)
        self.warnings += warnings
        return "" if any(text in (it["content"] or "") for it in self._thread.messages) else text

    def _seen(self, messages: Sequence[Message]) -> dict[RelPath, set[int]]:
        return self.code.seen(messages[len(self._thread.messages) :])

    def _evidence(
        self, seen: Mapping[RelPath, set[int]], changed: Mapping[RelPath, set[int]]
    ) -> Evidence:
        paths = {*self._earlier, *seen}
        ever = {path: {*self._earlier.get(path, ()), *seen.get(path, ())} for path in paths}
        return Evidence(self._scope.snapshot.root.as_posix(), self._paths, ever, changed)

    def _keep(self, query: str, outcome: Outcome, read: Digests, library: str | None) -> list[str]:
        root, thread = self._ctx.project.root, self._thread
        added = outcome.messages[len(thread.messages) :]
        try:
            run = Journal(root).add_exploration(query, added, thread.state["run"])
        except Refusal as refusal:
            return [f"The conversation was not recorded. {refusal}"]
        questions = [*thread.questions, shorten(query, _QUESTION_CHARS)]
        state = {"read": read, "run": run, "library": library}
        return agent.keep_thread(root, "explore", Thread(questions, outcome.messages, state))

    def _places(self, citations: Sequence[Citation], now: Snapshot) -> list[Place]:
        """Those that hold come first. One that names no line of a file has no place."""
        view = self._scope.index.view(self._scope.snapshot, wait=0)
        places = []
        for citation in sorted(citations, key=lambda it: not it.verified)[:_CITED_PLACES]:
            path, line = RelPath(citation.path), citation.line
            with suppress(Refusal):
                lines = now.read_public(path).lines
                if 1 <= line <= len(lines):
                    doc = view.doc(path)
                    around = [] if doc is None else view.stored_outline(doc).around(line)
                    bare = Place(path, line, line, line, None, None, None)
                    place = Place.of(path, around[-1]) if around else bare
                    places.append(replace(place, line=line, code=shorten(lines.text(line), 200)))
        return places


def _digests(snapshot: Snapshot, path: RelPath, numbers: set[int]) -> dict[int, int]:
    """Of those lines that the file has; of none if it has gone, or become private."""
    try:
        lines = snapshot.read_public(path).lines
    except Refusal:
        return {}
    texts = {number: lines.text(number) for number in numbers if number <= len(lines)}
    return {number: zlib.crc32(text.encode(errors="replace")) for number, text in texts.items()}


def _changed(read: Digests, snapshot: Snapshot) -> dict[RelPath, set[int]]:
    """The lines whose text is no longer what the model was given."""
    changed = {}
    for path, then in read.items():
        now = _digests(snapshot, path, {*then})
        if lines := {number for number, digest in then.items() if now.get(number) != digest}:
            changed[path] = lines
    return changed


def _doubts(citations: Sequence[Citation], text: str) -> Iterator[str]:
    failed = f"{sum(not it.verified for it in citations)} of {counted(len(citations), 'citation')}"
    if CHANGED in text:
        unread = ", or that it never read" if UNVERIFIED in text else ""
        yield f"{failed} name lines that changed since the model read them{unread}. All are marked."
    elif UNVERIFIED in text:
        yield f"{failed} name lines that the model did not read. They are marked as unverified."


def _findings(outcome: Outcome, seen: Mapping[RelPath, set[int]]) -> str:
    """What stands in for the answer when a limit or a failure came first."""
    parts = ["The model was stopped before it concluded. This is what it had found."]
    if seen:
        rows = (f"- {', '.join(_ranges(path, lines))}" for path, lines in seen.items())
        parts.append("\n".join(["## Files Retrieved", *rows]))
    if outcome.calls:
        calls = (call.replace("`", "'") for call in dict.fromkeys(outcome.calls))
        parts.append("\n".join(["## Its calls", *(f"- `{call}`" for call in calls)]))
    if outcome.text:
        parts.append(f"## Its last words\n{outcome.text}")
    return "\n\n".join(parts)


def _ranges(path: str, lines: set[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(sorted(lines)), lambda pair: pair[1] - pair[0]):
        first, *rest = (line for _, line in run)
        yield f"`{path}:{first}-{rest[-1]}`" if rest else f"`{path}:{first}`"
