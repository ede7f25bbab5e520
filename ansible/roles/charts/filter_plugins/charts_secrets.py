"""Fills secrets from the environment into values. meta/argument_specs.yml gives the forms."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Reference = Mapping[str, Any]


def references(value: Any) -> Iterator[Reference]:
    if isinstance(value, Mapping) and "$env" in value:
        yield value
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from references(inner)


def text_of(reference: Reference) -> str | None:
    found = re.fullmatch(reference.get("pattern", "(.+)"), os.environ.get(reference["$env"], ""), re.DOTALL)
    return found.group(1) if found else None


def charts_problems(value: Any) -> list[str]:
    """Says what is wrong with the variables, without showing them."""
    names = sorted({str(each["$env"]) for each in references(value) if text_of(each) is None})
    return [
        f"{name} {'is not a token of the expected form' if os.environ.get(name) else 'is not set'}." for name in names
    ]


def charts_hidden(value: Any) -> list[str]:
    return [text for each in references(value) if (text := text_of(each))]


def charts_filled(value: Any) -> Any:
    if isinstance(value, list):
        return [charts_filled(inner) for inner in value]
    if not isinstance(value, Mapping):
        return value
    if "$env" in value:
        return text_of(value)
    if "$json" in value:
        return value.get("prefix", "") + json.dumps(charts_filled(value["$json"]), sort_keys=True, ensure_ascii=False)
    if "$digest" in value:
        return hashlib.sha256(charts_filled({"$json": value["$digest"]}).encode()).hexdigest()
    return {key: charts_filled(inner) for key, inner in value.items()}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {function.__name__: function for function in (charts_problems, charts_hidden, charts_filled)}
