"""What a planner, a step and a clarifying call work with."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from pi_lsp import limits
from pi_lsp.agent import Budget, Message, Outcome, Tool, run, system, user
from pi_lsp.errors import Refusal
from pi_lsp.explore import CodeTools, Hit, search_code, summarise
from pi_lsp.index import Index
from pi_lsp.plans import prompts
from pi_lsp.providers import Chat
from pi_lsp.rules import RuleBook, Source, as_markdown, fit_for_model
from pi_lsp.text import RelPath
from pi_lsp.usage import Meter
from pi_lsp.workspace import Snapshot

_BUDGET = Budget(tool_calls=120, seconds=600)
_LEADS = 10
_ANY_FILE = RelPath("-")
_PATH_LIKE = re.compile(r"[\w./@+\[\]-]{1,300}")


@dataclass
class Bench:
    """For one run. `warnings` gathers what the user should hear of. Only `converse` is async."""

    chat: Chat
    snapshot: Snapshot
    index: Index
    rules: RuleBook
    meter: Meter
    progress: Callable[[str], None]
    warnings: list[str] = field(default_factory=list)
    _told: set[Source] = field(default_factory=set)

    async def converse(
        self, context: Sequence[Message], task: str, tools: Sequence[Tool], wrap_up: str
    ) -> Outcome:
        """Continue `context` with `task`. The outcome's messages are the new ones alone."""
        code = CodeTools(self.snapshot, self.index, self.chat.model.endpoint.secrets)
        with closing(code):
            outcome = await run(
                self.chat,
                [system(prompts.SYSTEM), *context, user(task)],
                [*map(self._with_rules, code.tools()), *tools],
                budget=_BUDGET,
                wrap_up=wrap_up,
                meter=self.meter,
                progress=self.progress,
            )
        return replace(outcome, messages=outcome.messages[1 + len(context) :])

    def leads(self, text: str) -> list[Hit]:
        """The files that the local index finds for `text`."""
        view = self.index.view(self.snapshot)
        self.warn(view.warnings)
        return search_code(view, self.snapshot, text[: limits.QUERY_CHARS], limit=_LEADS).hits

    def new_rules(self, paths: Iterable[RelPath]) -> str:
        """The rules that govern `paths` and that the model has not been given in this run."""
        shelf = self.rules.shelf(self.snapshot)
        try:
            found = {rule.source: rule for path in paths for rule, _ in shelf.governing(path)}
        except Refusal as refusal:
            self.warn([f"The model was given no rules. {refusal}"])
            return ""
        fresh = [rule for source, rule in found.items() if source not in self._told]
        self._told.update(found)
        told, warnings = fit_for_model(self.snapshot, fresh)
        self.warn(warnings)
        return "\n\n".join(map(as_markdown, told))

    def paths_named(self, text: str) -> list[RelPath]:
        """The words of `text` that look like files, existing or not, and one for global rules."""
        words = dict.fromkeys(word.rstrip(".") for word in _PATH_LIKE.findall(text))
        found = [_ANY_FILE]
        for word in filter(lambda word: "." in word or "/" in word, words):
            try:
                found.append(self.snapshot.confine(word))
            except Refusal:
                continue
        return found

    def excerpt(self, text: str) -> str:
        """Masked before it is cut, since half a token has no known shape."""
        return self.chat.model.endpoint.mask(text)[: limits.TOOL_OUTPUT_CHARS]

    def warn(self, warnings: Iterable[str]) -> None:
        self.warnings += [warning for warning in warnings if warning not in self.warnings]

    def _with_rules(self, tool: Tool) -> Tool:
        """Reading a file brings its rules, so that they arrive before the first change to it."""
        if tool.name != "read":
            return tool

        def read(path: str, **window: int) -> str:
            text = tool.function(path=path, **window)
            rules = self.new_rules([self.snapshot.confine(path)])
            return f"{text}\n\n{rules}" if rules else str(text)

        return replace(tool, function=read)


def describe(hits: Iterable[Hit]) -> str:
    return "\n".join(map(summarise, hits))
