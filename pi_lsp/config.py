"""The user's settings. Nothing here may come from a repository or an editor."""

import math
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pi_lsp import system

OFF = "off"


def config_file() -> Path:
    """The `config.toml` that has the last word, or else the place for a new one."""
    places = system.config_files()
    return next((file for file in reversed(places) if os.path.exists(file)), places[0])


def _url(raw: str) -> str:
    parts = urlsplit(raw)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that starts with http:// or https://")
    return raw.rstrip("/")


def _url_or_off(raw: str) -> str:
    return OFF if raw.lower() == OFF else _url(raw)


def _key(raw: str) -> str:
    if not (raw.isascii() and raw.isprintable()):
        raise ValueError("expected one line of ASCII; paste the key again")
    return raw


def _count(raw: str) -> int:
    if not raw.isdecimal():
        raise ValueError("expected a whole number, 0 or more")
    return int(raw)


def _tokens(raw: str) -> int:
    digits = raw.replace(",", "").replace("_", "").lower()
    number, unit = digits.removesuffix("k"), 1024 if digits.endswith("k") else 1
    if not number.isdecimal() or not int(number):
        raise ValueError("expected a number of tokens, such as 32768 or 32k")
    return int(number) * unit


def _dollars(raw: str) -> float:
    if not 0 < (amount := float(raw)) < math.inf:
        raise ValueError("expected an amount above 0, such as 0.25")
    return amount


def _folder(raw: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(raw)))


def _embedder(raw: str) -> str:
    """A folder is told by its spelling, so that a missing one is never taken for a served model."""
    if raw.startswith((".", "~")) or os.path.isabs(raw):
        return str(_folder(raw))
    if raw.lower() != "local" and os.path.isfile(f"{raw}/tokenizer.json"):
        raise ValueError(f"write a folder with its full path, or as ./{raw}")
    return raw


def _setting(name: str, doc: str, parse: Callable[[str], object] = str, default: Any = None) -> Any:
    secret = parse is _key
    metadata = {"name": name, "doc": doc, "parse": parse, "secret": secret}
    return field(default=default, repr=not secret, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Every setting, under the one name that it has in the environment and in `config.toml`."""

    cheap_model: str | None = _setting("CHEAP_MODEL", "The subagents' model.")
    fallback_model: str | None = _setting("FALLBACK_MODEL", "The model tried after the retries.")
    main_model: str | None = _setting(
        "PI_LSP_MAIN_MODEL", "Writes plans and their edits. Default: `CHEAP_MODEL`."
    )
    model_url: str | None = _setting(
        "PI_LSP_MODEL_URL", "Any OpenAI-compatible base URL. Default: OpenRouter.", _url
    )
    model_key: str | None = _setting("PI_LSP_MODEL_KEY", "The key for that URL.", _key)
    max_retries: int = _setting("SUBAGENT_MAX_RETRIES", "Retries of a model request.", _count, 3)
    max_cost: float | None = _setting(
        "PI_LSP_MAX_COST", "The most that one run may cost, in US dollars.", _dollars
    )
    rerank_model: str | None = _setting(
        "PI_LSP_RERANK_MODEL",
        "The reranker, or `off`. On by default with a chat model on OpenRouter, or with any chat"
        " model and `PI_LSP_RERANK_URL`.",
    )
    rerank_url: str | None = _setting("PI_LSP_RERANK_URL", "The reranker's base URL.", _url)
    rerank_key: str | None = _setting("PI_LSP_RERANK_KEY", "The key for that URL.", _key)
    embed_model: str | None = _setting(
        "PI_LSP_EMBED_MODEL", "The wiki's embedder: a model at `PI_LSP_EMBED_URL`, or `local`."
    )
    embed_url: str | None = _setting(
        "PI_LSP_EMBED_URL", "An OpenAI-compatible base URL. Default: the chat model's.", _url
    )
    embed_key: str | None = _setting("PI_LSP_EMBED_KEY", "The key for that URL.", _key)
    openrouter_key: str | None = _setting("OPENROUTER_API_KEY", "Sent to OpenRouter only.", _key)
    openai_key: str | None = _setting("OPENAI_API_KEY", "Sent to OpenAI only.", _key)
    cohere_key: str | None = _setting("COHERE_API_KEY", "Sent to Cohere only.", _key)
    exa_key: str | None = _setting("EXA_API_KEY", "Turns on the librarian's web search.", _key)
    exa_url: str = _setting("PI_LSP_EXA_URL", "Exa's base URL.", _url, "https://api.exa.ai")
    context7_key: str | None = _setting("CONTEXT7_API_KEY", "Optional; raises the quota.", _key)
    context7_url: str = _setting(
        "PI_LSP_CONTEXT7_URL",
        "Context7's base URL, or `off`.",
        _url_or_off,
        "https://context7.com/api",
    )
    wiki: Path = _setting("PI_LSP_WIKI", "The wiki's vault.", _folder, Path("~/Documents/wiki"))
    code_embed_model: str | None = _setting(
        "PI_LSP_CODE_EMBED_MODEL",
        "The code's embedder: `local`, the path of a folder with an ONNX model, or a model at"
        " `PI_LSP_EMBED_URL`.",
        _embedder,
    )
    virtual_env: Path | None = _setting(
        "VIRTUAL_ENV", "A Python environment for `library`, after the project's own.", _folder
    )
    conda_prefix: Path | None = _setting("CONDA_PREFIX", "A conda environment, likewise.", _folder)
    cargo_home: Path | None = _setting("CARGO_HOME", "Default: `~/.cargo`.", _folder)
    go_mod_cache: Path | None = _setting("GOMODCACHE", "Default: `pkg/mod` in `GOPATH`.", _folder)
    go_path: str | None = _setting("GOPATH", "Default: `~/go`.")
    model_context: int | None = _setting(
        "PI_LSP_MODEL_CONTEXT",
        "The model's window, in tokens. Default: as its server says.",
        _tokens,
    )
    max_output_tokens: int | None = _setting(
        "PI_LSP_MAX_OUTPUT_TOKENS", "The most tokens that one reply may hold.", _tokens
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "wiki", _folder(str(self.wiki)))  # the default's `~`


_MODELS_AT = {
    "model_url": ("cheap_model", "fallback_model", "main_model", "embed_model", "code_embed_model"),
    "embed_url": ("embed_model", "code_embed_model"),
}


def settings_in_environment() -> dict[str, str]:
    """For another process, whose current folder is not ours."""
    names = (setting.metadata["name"] for setting in fields(Settings))
    given = {name: os.environ[name] for name in names if name in os.environ}
    if vault := given.get("PI_LSP_WIKI", "").strip():
        given["PI_LSP_WIKI"] = str(_folder(vault))
    if (embedder := given.get("PI_LSP_CODE_EMBED_MODEL", "").strip()).startswith("."):
        given["PI_LSP_CODE_EMBED_MODEL"] = str(_folder(embedder))
    return given


def load_settings(environment: Mapping[str, str] = os.environ) -> tuple[Settings, list[str]]:
    """The environment over `config.toml`, and a message for each value that was left out."""
    declared = {setting.metadata["name"]: setting for setting in fields(Settings)}
    from_file: dict[str, object] = {}
    problems: list[str] = []
    for file in system.config_files():
        table, faults = _read_config_file(file)
        from_file |= table
        problems += faults
        problems += [
            f"{file}: {name} is not a setting. The settings are {', '.join(declared)}."
            for name in table
            if name not in declared
        ]
    values: dict[str, Any] = {}
    unusable: set[str] = set()
    for name, setting in declared.items():
        raw = environment.get(name, from_file.get(name, ""))
        try:
            if type(raw) not in (str, int, float):
                raise ValueError("expected one value, as text in quotes or a number")
            if text := str(raw).strip():
                values[setting.name] = setting.metadata["parse"](text)
        except ValueError as error:
            problems.append(f"{name} is ignored: {error}.")
            unusable.add(setting.name)
    # Text meant for a mistyped local server must not go to the default, hosted one.
    for url in unusable & _MODELS_AT.keys():
        values |= dict.fromkeys(_MODELS_AT[url])
        problems.append(f"The models at PI_LSP_{url.upper()} are off until it is corrected.")
    if "rerank_url" in unusable:
        values["rerank_model"] = OFF
    if "exa_url" in unusable:
        values["exa_key"] = None
    if "context7_url" in unusable:
        values["context7_url"] = OFF
    return Settings(**values), problems


def setting_name(key: str) -> str:
    """The setting that a key of `config.toml` stands for."""
    return key.upper().replace("-", "_")


def _read_config_file(file: Path) -> tuple[dict[str, object], list[str]]:
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}, []
    except (OSError, ValueError) as error:
        return {}, [f"{file} is ignored: {error}. It must be TOML, saved as UTF-8."]
    return {setting_name(name): value for name, value in table.items()}, []
