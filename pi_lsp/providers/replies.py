"""Reading what a service sent back, which nothing has validated."""

import json
import math
import re
from typing import Any

END_OF_STREAM = object()
"""Stands for the `[DONE]` that closes a stream of events."""

_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f]")


def parse_json(text: str | bytes) -> Any:
    """None unless `text` is JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *keys: str | int) -> Any:
    """`value[key][key]…`, or None where the reply has another shape."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def amount(value: Any, *keys: str) -> float:
    """A count or a price; 0 where there is none."""
    number = dig(value, *keys)
    return number if isinstance(number, int | float) and 0 < number < math.inf else 0


def rows(value: object, *keys: str) -> list[Any]:
    """A list in a reply; empty when it is missing or of another type."""
    listed = dig(value, *keys)
    return listed if isinstance(listed, list) else []


def printable(reply: str) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("", reply)
