"""The vocabulary in which test programs are written: their inputs, and what is expected of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# Takes a Relay variable for each input. Gives an expression, a list of them, or a whole module.
Build = Callable[..., Any]
# Takes an array for each input. Gives the result's tensors in order.
Reference = Callable[..., Sequence[ArrayLike]]


@dataclass(frozen=True)
class Input:
    make: Callable[[np.random.Generator], Array]
    unknown_axes: tuple[int, ...] = ()

    def unsized(self, *axes: int) -> "Input":
        """The same input, declared with `?` on those axes."""
        return replace(self, unknown_axes=axes)


def floats(*shape: int, low: float = -2, high: float = 2, dtype: str = "float32") -> Input:
    return Input(lambda generator: generator.uniform(low, high, shape).astype(dtype))


def ints(*shape: int, low: int = -9, high: int = 9, dtype: str = "int32") -> Input:
    """`high` is included."""
    return Input(lambda generator: generator.integers(low, high, shape, dtype=dtype, endpoint=True))


def bools(*shape: int) -> Input:
    return ints(*shape, low=0, high=1, dtype="bool")


def given(values: ArrayLike, dtype: str = "int32") -> Input:
    return Input(lambda _: np.array(values, dtype))


@dataclass(frozen=True)
class Case:
    name: str
    build: Build
    inputs: tuple[Input, ...]
    reference: Reference | None = None
    tolerance: float = 1e-5
    slack: int = 0
    mentions: tuple[str, ...] | None = None
    tvm_refuses: bool = True


def case(
    name: str,
    build: Build,
    *inputs: Input,
    reference: Reference | None = None,
    tolerance: float = 1e-5,
    slack: int = 0,
) -> Case:
    """A program whose results are TVM's, or those of `reference` where TVM has none or differs on purpose.

    A float may be off by `tolerance` times the sum of its size and the tensor's median size, an integer by `slack`.
    """
    return Case(name, build, inputs, reference, tolerance, slack)


def rejected(name: str, build: Build, *inputs: Input, mentions: Sequence[str], tvm_refuses: bool = True) -> Case:
    """A program that must fail with each of `mentions` in the message.

    The recorder checks that TVM fails too, unless told that TVM would go on to an undefined result.
    """
    return Case(name, build, inputs, mentions=tuple(mentions), tvm_refuses=tvm_refuses)
