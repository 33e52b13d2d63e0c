"""From a question to an answer and its sources, with a model or without."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from pi_lsp.agent import Budget
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.librarian.answer import ask_model
from pi_lsp.librarian.evidence import Evidence
from pi_lsp.librarian.gather import gather
from pi_lsp.librarian.links import mark_invented
from pi_lsp.librarian.passages import quote_passages
from pi_lsp.librarian.pins import Pins
from pi_lsp.librarian.records import Question, Research
from pi_lsp.librarian.sources import Sources
from pi_lsp.librarian.subject import Subject
from pi_lsp.markdown import make_safe
from pi_lsp.providers import chat_for
from pi_lsp.usage import Meter
from pi_lsp.wiki import Wiki
from pi_lsp.workspace import Snapshot


async def research(
    question: Question,
    settings: Settings,
    snapshot: Snapshot,
    wiki: Wiki,
    *,
    meter: Meter,
    budget: Budget,
    progress: Callable[[str], None] = lambda message: None,
) -> Research:
    """Whatever fails, a source or the model, costs its own part and adds a warning."""
    pins = Pins(snapshot, question.near)
    subject = await asyncio.to_thread(Subject, question, pins)
    evidence = Evidence(question.query if question.user_text is None else question.user_text)
    sources = await asyncio.to_thread(Sources, settings, wiki, meter, evidence, subject.pin_of)
    # A dependency that the query merely mentions is a guess, which a model can make better.
    named = replace(question, library=subject.library)
    deadline = time.monotonic() + budget.seconds
    try:
        asked = named if question.library else question
        outcome = await ask_model(
            chat_for(settings), asked, subject.pins, sources, budget, progress
        )
        sources.warn(*outcome.warnings)
        written = outcome.text if outcome.concluded else None
    except Refusal as refusal:
        sources.warn(f"No model answered, so passages from the sources are quoted. {refusal}")
        written, left = None, deadline - time.monotonic()
        if left > 0 and not any(passage.text for _, passage in evidence.passages):
            await gather(named, subject.pin, sources, left, progress)

    answer, invented = await asyncio.to_thread(_checked, question.query, written, evidence)
    if invented:
        sources.warn(
            f"{invented} of the answer's links came from no source. They are marked as unverified."
        )
    return Research(
        answer=answer,
        quoted=written is None,
        sources=await asyncio.to_thread(evidence.sources, answer),
        pin=subject.pin,
        search_cost=sources.search_meter.total.cost,
        warnings=[*dict.fromkeys(pins.warnings), *sources.warnings],
    )


def _checked(query: str, written: str | None, evidence: Evidence) -> tuple[str, int]:
    """The answer, safe to show, and how many of its links were invented."""
    if written is None:
        return make_safe(quote_passages(query, evidence.passages)), 0
    marked, invented = mark_invented(make_safe(written), evidence)
    return make_safe(marked), invented
