"""What a planner, a step and a clarifying call work with."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from pi_lsp import limits
from pi_lsp.agent import Budget, Message, Outcome, Tool, run, system, user
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.explore import CodeTools, Hit, search_code, summarise
from pi_lsp.plans.run import prompts
from pi_lsp.providers import chat_for
from pi_lsp.rules import Briefer, RuleBook
from pi_lsp.text import RelPath

_BUDGET = Budget(tool_calls=120, seconds=600, overtime=1200)
_SEARCH_HITS = 10
_PATH_LIKE = re.compile(r"[\w./@+\[\]-]{1,300}")


class PlanSession:
    """One command's work with a model: its view of the code, its rules and its warnings.

    Making one refuses if no model is named. That and every plain method belong on a thread.
    """

    def __init__(self, ctx: Context, *, main: bool) -> None:
        self.chat = chat_for(ctx.settings, main=main)
        self.snapshot = ctx.snapshot
        """A step replaces it with each change that the model makes."""
        self.project = ctx.project
        self.rules = ctx.project.part(RuleBook)
        self.meter = ctx.meter
        self.progress = ctx.caller.progress
        self.warnings: list[str] = []
        self._index = ctx.project.index
        self._briefer = Briefer(self.rules)

    async def converse(
        self, context: Sequence[Message], task: str, tools: Sequence[Tool], wrap_up: str
    ) -> Outcome:
        """Continue `context` with `task`. The outcome's messages are the new ones alone."""
        code = CodeTools(lambda: self.snapshot, self._index, self.chat.model.endpoint.secrets)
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

    def search_hits(self, text: str) -> list[Hit]:
        """The files that the local index finds for `text`."""
        view = self._index.view(self.snapshot)
        self.warn(view.warnings)
        return search_code(view, self.snapshot, text[: limits.QUERY_CHARS], limit=_SEARCH_HITS).hits

    def new_rules(self, paths: Iterable[RelPath]) -> str:
        """The rules that govern `paths` and that the model has not been given in this run."""
        text, warnings = self._briefer.brief(self.snapshot, paths)
        self.warn(warnings)
        return text

    def paths_named(self, text: str) -> list[RelPath]:
        """The words of `text` that look like files, existing or not."""
        words = dict.fromkeys(word.rstrip(".") for word in _PATH_LIKE.findall(text))
        paths = []
        for word in words:
            if "." in word or "/" in word:
                with suppress(Refusal):
                    paths.append(self.snapshot.confine(word))
        return paths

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
