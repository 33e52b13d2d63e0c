"""Quoting a text so that nothing in it is read as markup."""

import re


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any run of backticks in `text`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    end = "" if text.endswith(("\n", "\r")) else "\n"
    return f"{fence}{language}\n{text}{end}{fence}\n"
