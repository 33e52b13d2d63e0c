"""From JSON to records, with no coercion. It loads cattrs, which a plain question does without."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import cattrs
from cattrs.errors import CattrsError
from cattrs.gen import make_dict_structure_fn, override

from pi_lsp.schema import camel_case

T = TypeVar("T")


def from_json(kind: type[T], raw: object) -> T:
    """Raises ValueError if `raw` is not of that kind."""
    try:
        return _converter.structure(raw, kind)
    except (TypeError, LookupError, CattrsError) as error:
        raise ValueError(f"not a {kind}") from error


def _exactly(value: object, kind: type[Any]) -> object:
    if type(value) is not getattr(kind, "__supertype__", kind):
        raise TypeError
    return value


def _with_camel_case_keys(record: type[Any]) -> Any:
    keys: dict[str, Any] = {f.name: override(rename=camel_case(f.name)) for f in fields(record)}
    return make_dict_structure_fn(record, _converter, **keys)


_converter = cattrs.Converter()
for _kind in (str, int, bool):
    _converter.register_structure_hook(_kind, _exactly)
_converter.register_structure_hook_factory(is_dataclass, _with_camel_case_keys)
