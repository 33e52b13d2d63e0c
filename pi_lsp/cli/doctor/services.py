"""Each outside service's settings and, on request, whether it answers."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from pi_lsp.agent import Budget, run, tool, user
from pi_lsp.cli.doctor.check import Diagnosis
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.providers import (
    NO_KEY,
    Chat,
    Embedder,
    Endpoint,
    LocalEmbedder,
    Model,
    chat_for,
    context7_for,
    embedder_for,
    exa_for,
    local_code_embedder,
    reranker_for,
    served_code_embedder,
)
from pi_lsp.usage import Meter

_SECONDS = 30
_MODEL_SECONDS = 120  # a local server may have to load the model first


@dataclass(frozen=True)
class _Findings:
    """What a probe learnt of a service, besides that it answers."""

    clauses: list[str]


@dataclass(frozen=True)
class _Service:
    summary: str
    probe: Callable[[], Awaitable[object]]
    local: bool = False
    seconds: float = _SECONDS


async def checks(settings: Settings, online: bool) -> list[Diagnosis]:
    finders: dict[str, Callable[[Settings], _Service | str]] = {
        "model": _cheap_model,
        "main model": _main_model,
        "fallback": _fallback,
        "reranker": _reranker,
        "embedder": _embedder,
        "code embedder": _code_embedder,
        "Exa": _exa,
        "Context7": _context7,
    }
    pending = (_check(topic, partial(find, settings), online) for topic, find in finders.items())
    return [*await asyncio.gather(*pending), _wiki(settings)]


async def _check(topic: str, find: Callable[[], _Service | str], online: bool) -> Diagnosis:
    """`find` gives the service or, when it is off, how to turn it on."""
    try:
        service = find()
        if isinstance(service, str):
            return Diagnosis(topic, "note", "off", service)
        if not (online or service.local):
            return Diagnosis(topic, "ok", service.summary)
        try:
            learnt = await asyncio.wait_for(service.probe(), service.seconds)
        except TimeoutError:
            cure = "Check its URL and network."
            return Diagnosis(topic, "problem", f"no reply in {service.seconds:g} s", cure)
        clauses = learnt.clauses if isinstance(learnt, _Findings) else []
        return Diagnosis(topic, "ok", "; ".join([service.summary, *clauses, "it answers"]))
    except Refusal as refusal:
        return Diagnosis(topic, "problem", str(refusal))


def _cheap_model(settings: Settings) -> _Service | str:
    if settings.cheap_model is None:
        return "For answers, set CHEAP_MODEL with OPENROUTER_API_KEY or PI_LSP_MODEL_URL."
    return _chat(chat_for(settings))


def _main_model(settings: Settings) -> _Service | str:
    if settings.main_model is None:
        return "Plans use CHEAP_MODEL unless PI_LSP_MAIN_MODEL is set."
    return _chat(chat_for(settings, main=True))


def _fallback(settings: Settings) -> _Service | str:
    if settings.fallback_model is None:
        return "Set FALLBACK_MODEL for a second try after the retries."
    chat = chat_for(settings, main=True)
    return _chat(replace(chat, model=chat.fallback or chat.model))


def _chat(chat: Chat) -> _Service:
    return _Service(_describe(chat.model), partial(_call_a_tool, chat), seconds=_MODEL_SECONDS)


async def _call_a_tool(chat: Chat) -> _Findings:
    """As in an explore: a streamed call, its result, and then an instruction to conclude."""
    asked: list[str] = []

    def read(path: str) -> str:
        """Read a file."""
        asked.append(path)
        return "The word is ready."

    model = chat.model
    alone = replace(chat, fallback=None, retries=0)
    question = [user("Call the tool read with the path word.txt, then tell me the word in it.")]
    budget = Budget(1, 2 * _MODEL_SECONDS)
    await run(alone, question, [tool(read)], budget=budget, wrap_up="Say it.", meter=Meter())
    if not asked:
        raise Refusal(
            f"{model.name} answers, but did not call a tool when told to, so it could not read"
            f" code. Set {model.setting} to a model that supports tools (llama.cpp needs --jinja)."
        )
    profile = alone.profiles[model.name]
    findings = ["it calls tools"]
    if profile.window:
        findings.append(f"its window is {profile.window:,} tokens")
    if profile.quirks:
        findings.append(f"it needs {', '.join(sorted(profile.quirks))}")
    return _Findings(findings)


def _reranker(settings: Settings) -> _Service | str:
    if (reranker := reranker_for(settings)) is None:
        return "Set PI_LSP_RERANK_MODEL to blend in a reranker."
    return _Service(_describe(reranker.model), partial(reranker.scores, "a", ["a", "b"], Meter()))


def _embedder(settings: Settings) -> _Service | str:
    if settings.embed_model is None:
        return "Set PI_LSP_EMBED_MODEL for the wiki to match meanings as well as words."
    return _embedding(embedder_for(settings) or LocalEmbedder())


def _code_embedder(settings: Settings) -> _Service | str:
    if settings.code_embed_model is None:
        return "Run `pi-lsp setup embeddings` for explore to match meanings as well as words."
    return _embedding(local_code_embedder(settings) or served_code_embedder(settings))


def _embedding(embedder: Embedder | LocalEmbedder) -> _Service:
    probe = partial(embedder.embed, ["a"], Meter())
    if isinstance(embedder, Embedder):
        return _Service(_describe(embedder.model), probe)
    return _Service(f"{embedder.folder or 'all-MiniLM-L6-v2'} on this machine", probe, local=True)


def _exa(settings: Settings) -> _Service | str:
    if (exa := exa_for(settings)) is None:
        return "Set EXA_API_KEY for the librarian to search the web."
    return _Service(_place(exa.service.endpoint), partial(exa.search, "python", Meter(), count=1))


def _context7(settings: Settings) -> _Service | str:
    if (client := context7_for(settings)) is None:
        return "Unset PI_LSP_CONTEXT7_URL for the librarian to read libraries' documentation."
    return _Service(_place(client.service.endpoint), partial(client.search, "python", "python"))


def _wiki(settings: Settings) -> Diagnosis:
    if settings.wiki.is_dir():
        return Diagnosis("wiki", "ok", str(settings.wiki))
    return Diagnosis(
        "wiki", "note", f"{settings.wiki} does not exist", "Create it, or set PI_LSP_WIKI."
    )


def _describe(model: Model) -> str:
    return f"{model.name} at {_place(model.endpoint)}"


def _place(endpoint: Endpoint) -> str:
    key = "no key" if endpoint.key in (NO_KEY, "") else f"key from {endpoint.key_setting}"
    return f"{endpoint.host}, {key}"
