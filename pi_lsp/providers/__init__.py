"""Every network call: chat, reranking, embeddings and the librarian's sources.

Text is masked here on its way out, and a key goes only to the origin that it belongs to. This
package knows no workspace and no prompt. The SDKs are imported on first use, off the event loop.
"""

from pi_lsp.providers.chat import Chat, Message, Reply, ToolCall, chat_for
from pi_lsp.providers.embed import Embedder, embedder_for
from pi_lsp.providers.failures import ServiceError, retry_after, retrying
from pi_lsp.providers.masking import MASK, keys_in, mask
from pi_lsp.providers.rerank import Reranker, reranker_for

__all__ = [
    "MASK",
    "Chat",
    "Embedder",
    "Message",
    "Reply",
    "Reranker",
    "ServiceError",
    "ToolCall",
    "chat_for",
    "embedder_for",
    "keys_in",
    "mask",
    "reranker_for",
    "retry_after",
    "retrying",
]
