"""Every network call: chat, reranking, embeddings and the librarian's sources.

`endpoints` says where a request goes and with which key, and `failures` whether to try it again.
`chat`, `rerank`, `embed`, `local_embed` and `sources` each serve one kind of request.

Text is masked here on its way out, and a key goes only to the origin that it belongs to. This
package knows no workspace and no prompt. Only `openai_api` and `cohere_api` import an SDK, and
they are loaded on a thread when a request is about to be made.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.providers.chat.client import ask_window as ask_window, complete as complete
    from pi_lsp.providers.chat.models import (
        Chat,
        Message,
        Prompt as Prompt,
        Reply,
        ToolCall,
        chat_for,
        visible_text as visible_text,
    )
    from pi_lsp.providers.chat.quirks import Profile as Profile, Quirk as Quirk
    from pi_lsp.providers.cohere_api import RerankClient as RerankClient
    from pi_lsp.providers.embed import (
        Embedder,
        embedder_for,
        local_code_embedder as local_code_embedder,
        served_code_embedder as served_code_embedder,
    )
    from pi_lsp.providers.endpoints import (
        NO_KEY as NO_KEY,
        Endpoint as Endpoint,
        Model as Model,
        connect as connect,
    )
    from pi_lsp.providers.failures import (
        ContextOverflow as ContextOverflow,
        ServiceError,
        retry_after,
        retrying,
    )
    from pi_lsp.providers.local_embed import LocalEmbedder as LocalEmbedder, download as download
    from pi_lsp.providers.masking import MASK, keys_in, mask
    from pi_lsp.providers.onnx_model import OnnxModel as OnnxModel
    from pi_lsp.providers.openai_api import ApiClient as ApiClient
    from pi_lsp.providers.rerank import Reranker, reranker_for
    from pi_lsp.providers.sources.context7 import (
        SITE as SITE,
        Context7 as Context7,
        Docs as Docs,
        Library as Library,
        NoSuchVersion as NoSuchVersion,
        context7_for as context7_for,
        split_id as split_id,
    )
    from pi_lsp.providers.sources.exa import (
        Exa as Exa,
        FetchedPages as FetchedPages,
        exa_for as exa_for,
    )
    from pi_lsp.providers.sources.rest import Passage as Passage
else:
    __getattr__ = lazy.exports(__name__)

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
