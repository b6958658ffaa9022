"""Writes the stub of _generated.py: each operation's function, and the other functions' options."""

import sys
import textwrap
from collections.abc import Iterator

from ._descriptors import OPERATIONS, SCHEMAS, Operation

HEADER = """# Generated from Spate's descriptors.
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from ._arrays import Array
"""
# The keywords of the functions that are written by hand: the schemas that each takes, and the
# options that it leaves out because they are arguments of its own.
KEYWORDS = {
    "Settings": ("context", ""),
    "BlendOptions": ("blend context", ""),
    "BubblesOptions": ("ftm_setup context", "case"),
    "BubblesViewOptions": ("ftm_view", "field"),
    "CompositeOptions": ("composite context", ""),
    "ConvergenceOptions": ("convergence", ""),
    "EncodingOptions": ("encoding", ""),
    "GeoTiffOptions": ("geotiff", ""),
    "HeatChainOptions": ("chain context", ""),
    "J2kOptions": ("j2k context", ""),
    "LayerOptions": ("layer", ""),
    "MandelbrotOptions": ("mandelbrot context", ""),
    "NewmarkOptions": ("newmark context", ""),
    "PaletteOptions": ("colormap context", ""),
    "PlateOptions": ("plate context", ""),
    "PoissonOptions": ("poisson convergence context", ""),
    "RecordingOptions": ("recording", ""),
    "SceneOptions": ("ndvi context", ""),
    "SolveOptions": ("convergence context", ""),
    "SpectrumOptions": ("spectrum context", ""),
    "TensorOptions": ("tensor context", ""),
}


def function_lines(operation: Operation) -> Iterator[str]:
    yield f"\ndef {operation.name}("
    yield from (f"    {each.name}: Array," for each in operation.inputs)
    yield "    *,"
    for name, annotation, default in operation.keywords():
        yield f"    {name}: {annotation} = {default!r},"
    yield ") -> Array:"
    yield textwrap.indent(f'r"""{operation.describe()}\n"""', "    ")


def lines() -> Iterator[str]:
    yield HEADER
    yield f"__all__ = {list(OPERATIONS)}"
    for operation in OPERATIONS.values():
        yield from function_lines(operation)
    for name, (schemas, left_out) in KEYWORDS.items():
        yield f"\nclass {name}(TypedDict, total=False):"
        for schema in schemas.split():
            for option in SCHEMAS[schema]:
                if option.name != left_out:
                    yield f"    {option.name}: {option.annotation}"


if __name__ == "__main__":
    with open(sys.argv[1], "w", encoding="utf-8") as stub:
        stub.writelines(f"{line}\n" for line in lines())
