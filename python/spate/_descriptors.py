"""The library's descriptions of its operations and options, as signatures and docstrings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from . import _core

Documented = TypeVar("Documented")

# For each kind of option: its annotation, and how Python spells it where that needs saying.
_KINDS = {
    "int": ("int", ""),
    "float": ("float", ""),
    "number": ("float | None", ""),
    "text": ("str | float | PathLike[str] | None", ""),
    "switch": ("bool", ""),
    "color": ("str | int | Sequence[int] | None", "A name, '#rrggbb' or (red, green, blue)."),
    "image": ("Array | None", "An array."),
    "array": ("Array | None", "Here it is an array of float32."),
    "size": ("tuple[int | None, int | None] | str | None", "(width, height)."),
    "numbers": ("float | Sequence[float] | Array | None", ""),
    "values": ("dict[str, float] | str | None", "Or a dict."),
}
_UNBOUNDED = 1e9


class Option(NamedTuple):
    name: str
    kind: str
    value: Any
    help: str
    min: float
    max: float
    choices: list[str]

    @property
    def default(self) -> Any:
        # The shortest decimal of a float is within its 7 digits.
        return float(f"{self.value:.7g}") if self.kind == "float" else self.value

    @property
    def annotation(self) -> str:
        if not self.choices:
            return _KINDS[self.kind][0]
        numbers = [int(choice) for choice in self.choices if choice.isdigit()]
        return f"Literal{[*self.choices, *numbers]}"

    def describe(self) -> str:
        if self.choices:
            values = f"One of {', '.join(self.choices)}."
        elif self.kind in ("int", "float", "number") and self.min > -_UNBOUNDED:
            end = f"to {self.max:.7g}" if self.max < _UNBOUNDED else "or more"
            values = f"{self.min:.7g} {end}."
        else:
            values = _KINDS[self.kind][1]
        return f"{self.name}={self.default!r}\n    {self.help}. {values}".rstrip()


class Input(NamedTuple):
    name: str
    help: str | None
    is_picture: bool
    takes_grids: bool


class Operation(NamedTuple):
    name: str
    element: str
    summary: str
    inputs: list[Input]
    gives_picture: bool
    options: list[Option]
    figures: list[str]

    @property
    def is_filter(self) -> bool:
        """Whether it can be a step of a fused chain."""
        return self.gives_picture and [each.is_picture for each in self.inputs] == [True]

    def keywords(self) -> list[tuple[str, str, Any]]:
        """The name, annotation and default of each."""
        own = [
            ("out", "Array | None", None),
            ("format", "str | None", None),
            ("time", "float", 0.0),
        ]
        reports = [("reports", "list[dict[str, Any]] | None", None)] * bool(self.figures)
        options, settings = (
            [(option.name, option.annotation, option.default) for option in options]
            for options in (self.options, SCHEMAS["context"])
        )
        return options + own + reports + settings

    def describe(self) -> str:
        lines = [f"{self.summary}.\n"]
        for each in self.inputs:
            holds = "A picture of uint8 or uint16" if each.is_picture else "A grid of numbers"
            holds += ", or a grid of other numbers" * each.takes_grids
            lines.append(f"{each.name}\n    {each.help or holds}; or a batch of them.")
        lines += [option.describe() for option in self.options]
        lines += [
            "out=None\n    An array of the result's shape and type, to write it into.",
            "format=None\n    The input's pixel format, such as 'bgr', if not grey, RGB or RGBA.",
            "time=0.0\n    The frame's, in seconds, for an operation that depends on it.",
        ]
        if self.figures:
            names = ", ".join(self.figures).replace("-", "_")
            lines.append(f"reports=None\n    A list, which gets a dict of {names} for each item.")
        return "\n".join([*lines, _describe(["context"])])


SCHEMAS = {name: [Option(*each) for each in options] for name, options in _core.schemas().items()}
OPERATIONS: dict[str, Operation] = {
    name: Operation(
        name,
        element or f"spate{name}",
        summary,
        [Input(*each) for each in inputs],
        gives_picture,
        [Option(*each) for each in options],
        figures,
    )
    for name, element, summary, inputs, gives_picture, options, figures in _core.operations()
}


def _describe(schemas: Iterable[str]) -> str:
    return "\n".join(option.describe() for name in schemas for option in SCHEMAS[name])


def with_options(*schemas: str) -> Callable[[Documented], Documented]:
    """Appends these schemas' options to a docstring."""

    def append(item: Documented) -> Documented:
        first, _, rest = (item.__doc__ or "").rstrip().partition("\n\n")
        indent = len(rest) - len(rest.lstrip(" "))
        body = "\n".join(line[indent:] for line in rest.splitlines())
        item.__doc__ = "\n\n".join(filter(None, [first, body, _describe(schemas)]))
        return item

    return append
