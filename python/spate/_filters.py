"""Operations that remember frames, alone or as a fused chain."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._arrays import Array
from ._contexts import Call, Options, State
from ._descriptors import OPERATIONS, SCHEMAS, Option

if TYPE_CHECKING:
    from ._generated import Settings

Step = tuple[str, Options]
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _name_of(operation: str | Callable[..., Any]) -> str:
    given = operation if isinstance(operation, str) else getattr(operation, "__name__", "")
    for each in OPERATIONS.values():
        if given in (each.name, each.element):
            return each.name
    raise ValueError(f"{operation!r} is not one of the operations {', '.join(OPERATIONS)}")


class Filter(State):
    """An operation that remembers one video's frames, as `levels` does for its smoothing.

        smooth = spate.Filter(spate.levels, smoothing=0.9)
        results = [smooth(frame) for frame in frames]

    `options` is a dict, and may be changed between frames. A batch is taken as frames in turn.
    """

    def __init__(self, operation: str | Callable[..., Any], /, **options: Any) -> None:
        super().__init__(options)
        self.name, self.options = _name_of(operation), options
        _core.check_options(self.name, options)

    def __call__(
        self,
        *inputs: Array,
        out: Array | None = None,
        format: str | None = None,
        time: float = 0.0,
        reports: list[dict[str, Any]] | None = None,
    ) -> Array:
        with self._lock:
            call = self._call(inputs[0] if inputs else out)
            self._handle = self._handle or _core.history_new(call)
            steps = ((self.name, self.options),)
            return _core.run(call, steps, self._handle, inputs, out, format, time, reports)[0]

    def reset(self) -> None:
        """Forgets the past, as after a seek."""
        with self._lock:
            self._handle = None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Filter, self.name, **self.options, **self._settings), ()


def _value_of(option: Option, text: str) -> Any:
    try:
        if option.kind in ("float", "number"):
            return None if text == "auto" else float(text)
        if option.kind == "switch":
            return _SWITCHES[text.lower()]
        if option.kind == "int":
            return int(text)
    except (KeyError, ValueError):
        raise ValueError(f"{option.name} cannot be {text!r}") from None
    if option.kind in ("image", "array"):
        raise ValueError(f"{option.name} is an array, so give that step as a spate.Filter")
    return text


def parse(text: str) -> list[Step]:
    """Steps as a pipeline spells them, such as "spateblur sigma=2 ! spatesobel"."""
    import shlex

    words = shlex.shlex(text, posix=True, punctuation_chars="!")
    words.whitespace_split, words.commenters = True, ""
    steps: list[Step] = []
    known: dict[str, Option] = {}
    starts_step = True
    for word in words:
        if starts_step:
            if word in ("kernel", "spatekernel"):
                raise ValueError("a kernel cannot be in a chain's text: call a spate.Kernel")
            name = "tensor" if word in ("tensor", "spatetensor") else _name_of(word)
            options = SCHEMAS[name] if name == "tensor" else OPERATIONS[name].options
            known = {option.name: option for option in options}
            steps.append((name, {}))
        elif word != "!":
            key, equals, value = word.partition("=")
            key = key.replace("-", "_")
            if not equals or key not in known:
                raise ValueError(f"{word!r} does not set an option of {steps[-1][0]}")
            steps[-1][1][key] = _value_of(known[key], value)
        starts_step = word == "!"
    if starts_step:
        raise ValueError(f"the chain {text!r} lacks its last operation")
    return steps


class Chain(State):
    """Operations on pictures in turn, fused into as few passes through memory as is worth while.

        chain = spate.Chain("blur sigma=2 ! sobel", spate.Filter("threshold", level=40))

    A step is a Filter, a function such as spate.sobel, a pair of a name and options, or text as in
    a pipeline. The last may also be `tensor`, or give something else that is no picture. `steps`
    has a name and a dict of options for each, and those may be changed between frames.
    """

    def __init__(
        self,
        *steps: str | Filter | Callable[..., Any] | tuple[str, Mapping[str, Any]],
        **settings: Unpack[Settings],
    ) -> None:
        others: Options = dict(settings)
        super().__init__(others)
        if others:
            raise TypeError(f"Chain has no option {next(iter(others))!r}; give it to a step")
        listed: list[Step] = []
        for step in steps:
            if isinstance(step, Filter):
                listed.append((step.name, dict(step.options)))
            elif callable(step) and not hasattr(step, "__name__"):
                raise TypeError(f"a {type(step).__name__} cannot be fused: call it on the result")
            elif isinstance(step, tuple):
                listed += [(name, given | dict(step[1])) for name, given in parse(step[0])]
            else:
                listed += parse(step if isinstance(step, str) else getattr(step, "__name__", ""))
        if not listed:
            raise ValueError("a chain needs a step")

        fusable = [name in OPERATIONS and OPERATIONS[name].is_filter for name, _ in listed]
        if not all(fusable[:-1]):
            name = listed[fusable.index(False)][0]
            raise ValueError(f"{name} is not from one picture to another, so it cannot lead on")
        for name, options in listed:
            _core.check_options(name, options)
        self.steps = tuple(listed)
        self._fused = self.steps[: sum(fusable)]

    def __call__(
        self,
        src: Array,
        *,
        out: Array | None = None,
        format: str | None = None,
        time: float = 0.0,
    ) -> Array:
        with self._lock:
            return self._run(self._call(src), src, out, format, time)

    @property
    def passes(self) -> list[list[str]]:
        """The names of the steps in each pass through memory that the last call made."""
        with self._lock:
            numbers = _core.fusion_passes(self._handle) if self._handle else []
        if not numbers and self._fused:
            return []
        names = iter(name for name, _ in self.steps)
        fused = [[next(names) for _ in steps] for _, steps in groupby(numbers)]
        return fused + [[name] for name in names]

    def _run(self, call: Call, src: Array, out: Array, format: str | None, time: float) -> Array:
        is_all_fused = len(self._fused) == len(self.steps)
        if self._fused:
            self._handle = self._handle or _core.fusion_new(call)
            src, format = _core.run(
                call,
                self._fused,
                self._handle,
                (src,),
                out if is_all_fused else None,
                format,
                time,
                None,
            )
        if is_all_fused:
            return src
        name, options = last = self.steps[-1]
        if name == "tensor":
            return _core.tensor(call, (src,), options, None, out, format, None)
        return _core.run(call, (last,), None, (src,), out, format, time, None)[0]

    def reset(self) -> None:
        """Forgets the past, as after a seek."""
        with self._lock:
            self._handle = None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Chain, *self.steps, **self._settings), ()
