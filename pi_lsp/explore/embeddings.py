"""How near in meaning definitions are to a question.

Vectors are cached by content. A question embeds its best candidates; with a model on this machine,
a server then embeds the other definitions on a thread of low priority. A worker process would hold
a second copy of the model.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from pi_lsp import providers, system
from pi_lsp.app import Project
from pi_lsp.commands import Context
from pi_lsp.config import Settings
from pi_lsp.errors import Refusal
from pi_lsp.explore.ranking.meaning import TOKENS, embedding_texts
from pi_lsp.index import View
from pi_lsp.providers import LocalEmbedder
from pi_lsp.search import Array, VectorCache, content_key, unit
from pi_lsp.system import cache_dir
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot, Stamp, Workspace

logger = logging.getLogger(__name__)

_BACKGROUND_FILES = 10_000
_CACHED_VECTORS = 100_000  # on disk, for all repositories: about 200 MB
_RECENT_VECTORS = 4_000  # in memory, for each
_SERVED_SECONDS = 15
_BATCH = 8
_QUIET_SECONDS = 1.0  # after a question, before the background work goes on
_CLOSING_SECONDS = 5
_REST = 4  # times as long as it worked, the background thread leaves the interpreter to others


class CodeSimilarity:
    """The vectors for one request. A model that fails gives none, and leaves a warning."""

    def __init__(self, ctx: Context) -> None:
        self.warnings: list[str] = []
        self.hide: Callable[[str], str] | None = None
        if not _local_embedder(ctx.settings):
            self.hide = partial(providers.mask, keys=providers.keys_in(ctx.settings))
        self._ctx = ctx
        self._vectors = ctx.project.part(_CodeVectors)
        self._vectors.pause()

    def vectors(self, query: str, texts: Sequence[str], paths: Sequence[RelPath]) -> Array | None:
        """`paths` has each text's file: the vectors of open files stay off the disk."""
        try:
            return None if self.warnings else self._look_up(query, texts, paths)
        except Refusal as refusal:
            self.warnings.append(f"The ranking goes by words alone. {refusal}")
            return None

    def embed_the_rest(self, view: View) -> None:
        """Returns at once. Only a server does it, and never with a served model."""
        local = _local_embedder(self._ctx.settings)
        if local and self._ctx.app.lasting and _is_small(view) and not self.warnings:
            self._vectors.fill_later(local, view, self._ctx.snapshot)

    def _look_up(self, query: str, texts: Sequence[str], paths: Sequence[RelPath]) -> Array:
        model, embed = self._embedder()
        [wanted] = embed([query])
        cache = _cache_of(model, len(wanted))
        keys = [content_key(text) for text in texts]
        vectors = self._vectors.get(cache, keys)
        rows = {key: row for row, key in enumerate(keys) if key not in vectors}
        if new := list(rows):
            made = embed([texts[rows[key]] for key in new])
            if made.shape[1] != len(wanted):
                raise Refusal(f"{model} gave vectors of different lengths.")
            vectors |= zip(new, made, strict=True)
            saved = (key for key in new if paths[rows[key]] not in self._ctx.snapshot.buffers)
            cache.add({key: vectors[key] for key in saved})
            self._vectors.remember(cache, {key: vectors[key] for key in new})
        return np.array([wanted, *(vectors[key] for key in keys)])

    def _embedder(self) -> tuple[str, Callable[[Sequence[str]], Array]]:
        if local := _local_embedder(self._ctx.settings):
            return local.identify(), local.vectors
        served = providers.served_code_embedder(self._ctx.settings)

        def embed(texts: Sequence[str]) -> Array:
            request = asyncio.wait_for(served.embed(texts, self._ctx.meter), _SERVED_SECONDS)
            try:
                return unit(np.array(asyncio.run(request)))
            except TimeoutError as error:
                raise served.model.no_reply(f"none came in {_SERVED_SECONDS} s") from error

        return served.identity, embed


def similarity_for(ctx: Context) -> CodeSimilarity | None:
    """None unless an embedder is named for code. Typing never calls a served one."""
    if ctx.settings.code_embed_model is None:
        return None
    return (
        None if ctx.caller.is_typing and not _local_embedder(ctx.settings) else CodeSimilarity(ctx)
    )


def embed_project(
    project: Project, settings: Settings, progress: Callable[[int, int], None] | None
) -> list[str]:
    """Do now what a server does in the background. Gives warnings."""
    snapshot = project.workspace.snapshot()
    local, view = _local_embedder(settings), project.index.view(snapshot)
    if local is None or not _is_small(view):
        return []
    try:
        cache = _cache_of(local.identify(), local.vectors(["test"]).shape[1])
        for doc, path in enumerate(view.paths):
            for batch in _batches(view, snapshot, path):
                _fill(cache, batch, local.vectors)
            if progress:
                progress(doc + 1, len(view.paths))
    except Refusal as refusal:
        return [f"The code was not embedded. {refusal}"]
    return []


class _CodeVectors:
    """One project's recent vectors, and its background work. Safe to use from any thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._lock = threading.Lock()
        self._recent: dict[tuple[str, bytes], Array] = {}
        self._wanted: tuple[LocalEmbedder, View, Snapshot] | None = None
        self._thread: threading.Thread | None = None
        self._quiet_at = 0.0
        self._filled: dict[RelPath, tuple[str, Stamp]] = {}
        """The model and the version with which each file was last embedded."""
        self._closed = threading.Event()

    def get(self, cache: VectorCache, keys: Sequence[bytes]) -> dict[bytes, Array]:
        with self._lock:
            recent = {key: self._recent.get((cache.model, key)) for key in keys}
        known = {key: vector for key, vector in recent.items() if vector is not None}
        return known | cache.get(recent.keys() - known.keys())

    def remember(self, cache: VectorCache, vectors: dict[bytes, Array]) -> None:
        with self._lock:
            self._recent |= {(cache.model, key): vector for key, vector in vectors.items()}
            for oldest in list(islice(self._recent, max(len(self._recent) - _RECENT_VECTORS, 0))):
                del self._recent[oldest]

    def pause(self) -> None:
        """A question is being answered, so the background work gives way for a while."""
        self._quiet_at = time.monotonic() + _QUIET_SECONDS

    def fill_later(self, embedder: LocalEmbedder, view: View, snapshot: Snapshot) -> None:
        self.pause()
        with self._lock:
            self._wanted = embedder, view, snapshot
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="embed", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if thread := self._thread:
            thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        """Only the model runs at low priority, since it does so without the interpreter's lock."""
        with ThreadPoolExecutor(1, "embed", initializer=system.lower_thread_priority) as pool:
            while wanted := self._take():
                try:
                    self._fill_changed(pool, *wanted)
                except Refusal as refusal:
                    logger.info("Embedding stopped until the next question: %s", refusal)
                except Exception:
                    logger.exception("Embedding stopped until the next question")

    def _take(self) -> tuple[LocalEmbedder, View, Snapshot] | None:
        self._rest(0)
        with self._lock:
            wanted, self._wanted = self._wanted, None
            if wanted is None or self._closed.is_set():
                self._thread = None
                return None
            return wanted

    def _rest(self, seconds: float) -> bool:
        """Wait that long, and until no question has come for a while. False once closed."""
        while not self._closed.wait(max(seconds, self._quiet_at - time.monotonic())):
            if time.monotonic() >= self._quiet_at:
                return True
            seconds = 0
        return False

    def _fill_changed(
        self, pool: Executor, embedder: LocalEmbedder, view: View, snapshot: Snapshot
    ) -> None:
        model, files = embedder.identify(), snapshot.listing.files
        changed = {
            path: (model, files[path])
            for path in view.paths
            if path not in snapshot.buffers
            and path in files
            and self._filled.get(path) != (model, files[path])
        }
        if not changed:
            return
        cache = _cache_of(model, embedder.vectors(["test"]).shape[1])
        one_core = replace(embedder, threads=1)

        def embed(texts: Sequence[str]) -> Array:
            return pool.submit(one_core.vectors, texts).result()

        started = time.thread_time()
        for path in changed:
            for batch in _batches(view, snapshot, path):
                if not self._rest(_REST * (time.thread_time() - started)):
                    return
                started = time.thread_time()
                _fill(cache, batch, embed)
        self._filled |= changed


def _local_embedder(settings: Settings) -> LocalEmbedder | None:
    embedder = providers.local_code_embedder(settings)
    return embedder and replace(embedder, tokens=TOKENS)


def _is_small(view: View) -> bool:
    """A partial index lacks outlines, so its files would be passed over for good."""
    return view.complete and view.files <= _BACKGROUND_FILES


def _cache_of(model: str, size: int) -> VectorCache:
    return VectorCache(cache_dir() / "vectors", f"{model} {size}", most=_CACHED_VECTORS)


def _batches(view: View, snapshot: Snapshot, path: RelPath) -> Iterator[Sequence[str]]:
    doc = view.doc(path)
    texts = [] if doc is None else embedding_texts(view, snapshot, doc)
    return (texts[first : first + _BATCH] for first in range(0, len(texts), _BATCH))


def _fill(
    cache: VectorCache, texts: Sequence[str], embed: Callable[[Sequence[str]], Array]
) -> None:
    by_key = {content_key(text): text for text in texts}
    if missing := sorted(by_key.keys() - cache.get(by_key).keys()):
        cache.add(dict(zip(missing, embed([by_key[key] for key in missing]), strict=True)))
