"""The vocabulary in which the programs that test the passes are written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from cases import Array
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class PassCase:
    name: str
    # TVM's name for the pass.
    transform: str
    # Relay text. `$0` is the first of `constants`, and `f32[2, ?]` is short for `Tensor[(2, ?), float32]`.
    text: str
    constants: Sequence[Array] = ()
    # For inputs with a `?`, or whose values matter. The test generates the others.
    inputs: Mapping[str, Array] = field(default_factory=dict)
    # Keyword arguments of the pass, under TVM's names.
    options: Mapping[str, int | bool | list[str]] = field(default_factory=dict)
    # Where Relayscope differs on purpose, the program that it gives. The recorder checks that TVM's is another.
    instead: str | None = None
    # Whether it can be run, so that its values can be compared.
    runs: bool = True


def main(parameters: str, body: str) -> str:
    return f"def @main({parameters}) {{ {body} }}"


def array(values: ArrayLike, dtype: str = "float32") -> Array:
    return np.array(values, dtype)


def ramp(*shape: int, dtype: str = "float32") -> Array:
    """Distinct positive values."""
    return (1 + np.arange(np.prod(shape)).reshape(shape) / 2).astype(dtype)
