"""The editor's options. A repository can supply them, so they hold nothing that could do harm."""

from dataclasses import dataclass, replace
from typing import Literal

from pi_lsp.commands import arg, parameters, parse_arguments
from pi_lsp.errors import Refusal

Delivery = Literal["report", "result"]


@dataclass(frozen=True)
class Options:
    delivery: Delivery = arg(
        "`report` shows results as Markdown files and errors as messages;"
        " `result` leaves both to the client.",
        "report",
    )
    rules_notice: Literal["error", "warning", "information", "hint", "off"] = arg(
        "The severity of the line that names the rules for a file.", "hint"
    )
    previews: bool = arg(
        "With `result` delivery, send `pi/preview` with the ranked files before a model's answer.",
        False,
    )
    empty_file_has_a_line: bool = arg(
        "For Neovim, whose empty buffer holds one line: a new file's text replaces that line.",
        False,
    )


def read_options(current: Options, raw: object) -> tuple[Options, list[str]]:
    """`current` with each good value of `raw`, and a message for each bad one."""
    problems = []
    for parameter in parameters(Options):
        if isinstance(raw, dict) and raw.get(parameter.key) is not None:
            try:
                parsed = parse_arguments(Options, {parameter.key: raw[parameter.key]})
                current = replace(current, **{parameter.name: getattr(parsed, parameter.name)})
            except Refusal as refusal:
                problems.append(f"The option {refusal}")
    return current, problems
