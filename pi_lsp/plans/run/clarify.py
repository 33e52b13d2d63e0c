"""One cheap call that turns a vague request, or a model's reply, into questions."""

import asyncio
from collections.abc import Iterator
from typing import Any

from pi_lsp.agent import ask_list, system, user
from pi_lsp.commands import Context
from pi_lsp.errors import Refusal
from pi_lsp.markdown import make_safe
from pi_lsp.plans.document.plan import ClarifyingQuestion
from pi_lsp.plans.run import prompts
from pi_lsp.plans.run.session import PlanSession, describe
from pi_lsp.text import shorten

_QUESTIONS = 3
_QUESTIONS_IN_A_REPLY = 10
_OPTIONS = 5


async def ask(ctx: Context, text: str) -> tuple[list[ClarifyingQuestion], list[str]]:
    """The questions, and warnings."""
    session = await asyncio.to_thread(PlanSession, ctx, main=False)
    search_hits = await asyncio.to_thread(session.search_hits, text)
    task = prompts.sections(("Files that a search finds", describe(search_hits)), ("Text", text))
    messages = [system(prompts.CLARIFY), user(task)]
    listed, warnings = await ask_list(
        session.chat, messages, "questions", meter=session.meter, progress=session.progress
    )
    session.warn(warnings)
    questions = await asyncio.to_thread(list, _questions(listed))
    if listed and not questions:
        raise Refusal(session.chat.model.bad_reply("gave no list of questions"))
    if "?" not in text:
        session.warn(f"Also asked, with no options: {q.text}" for q in questions if not q.options)
        questions = [question for question in questions if question.options]
    # Only a reply can earn more than three, by really asking that many.
    most = min(max(_QUESTIONS, text.count("?")), _QUESTIONS_IN_A_REPLY)
    return questions[:most], session.warnings


def _questions(listed: list[Any]) -> Iterator[ClarifyingQuestion]:
    """A single option is no choice, so such a question is an open one."""
    seen = {""}
    for entry in listed:
        text = _words(entry, "text", "question")
        given = entry.get("options") if isinstance(entry, dict) else None
        options = [_words(o, "text", "label") for o in given] if isinstance(given, list) else []
        options = [o for o in dict.fromkeys(options) if o.lower().rstrip(":") not in ("", "other")]
        if text not in seen:
            seen.add(text)
            yield ClarifyingQuestion(text, options[:_OPTIONS] if len(options) > 1 else [])


def _words(value: object, *keys: str) -> str:
    """Models give text bare or in an object, and sometimes give a number."""
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, keys)), None)
    if not isinstance(value, str | int | float):
        return ""
    return make_safe(shorten(str(value))).strip()
