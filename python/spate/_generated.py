"""A function for each descriptor. The build writes this module's stub, with _stub.py."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import Array
from ._contexts import Call
from ._descriptors import OPERATIONS, Operation


def _function_of(operation: Operation) -> Callable[..., Array]:
    name = operation.name
    input_names = [each.name for each in operation.inputs]

    def function(
        *inputs: Array,
        out: Array | None = None,
        format: str | None = None,
        time: float = 0.0,
        reports: list[dict[str, Any]] | None = None,
        **options: Any,
    ) -> Array:
        if len(inputs) < len(input_names):
            inputs += tuple(
                options.pop(key) for key in input_names[len(inputs) :] if key in options
            )
        with Call.start(inputs[0] if inputs else out, options) as call:
            return _core.run(call, ((name, options),), None, inputs, out, format, time, reports)[0]

    keywords = [f"{key}={default!r}" for key, _, default in operation.keywords()]
    function.__name__ = function.__qualname__ = name
    function.__module__ = "spate"
    function.__doc__ = operation.describe()
    vars(function)["__text_signature__"] = f"({', '.join([*input_names, '*', *keywords])})"
    return function


globals().update({name: _function_of(operation) for name, operation in OPERATIONS.items()})
__all__ = list(OPERATIONS)
