"""Einstein sums, Fourier transforms and random numbers."""

import numpy as np
from cases import Build, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import random

KEY = given([3, 1, 4, 1, 0, 0, 0, 0, 2**63, 0], "uint64")
LAST_STEP = given([3, 1, 4, 1, 5, 0, 0, 9, 1, 0], "uint64")
FULL_PATH = given([3, 1, 4, 1, 5, 0, 0, 9, 0, 2**63], "uint64")
LAST_COUNT = given([3, 1, 4, 1, 0, 0, 0, 2**64 - 3, 2**60, 0], "uint64")


def einsum(*equations: str) -> Build:
    return lambda *operands: [relay.einsum(operands, equation) for equation in equations]


def both_ways(real: relay.Expr, imaginary: relay.Expr) -> list[relay.TupleWrapper]:
    return [relay.dft(real, imaginary, inverse) for inverse in (False, True)]


CASES = [
    case("einsum-one", einsum("ii->i", "ii", "ji", "ij->", "...j->..."), floats(3, 3)),
    case("einsum-two", einsum("bij,bjk->bik", "...ij, ...jk", "aij,bjk->ka"), floats(2, 2, 3), floats(2, 3, 2)),
    case("einsum-three", einsum("i,ij,j->", "i,jk,l->lij"), ints(2), ints(2, 3), ints(3)),
    case("einsum-broadcast", einsum("...i,...i->...i"), floats(2, 1, 1), floats(3, 2)),
    case("einsum-scalar", einsum(",i->i"), floats(), floats(2)),
    case("einsum-empty", einsum("ij,jk"), floats(2, 0), floats(0, 2), reference=lambda x, y: [x @ y]),
    rejected("einsum-extents", einsum("i,i"), floats(2), floats(3), mentions=["einsum", "(3)", "2"]),
    rejected("einsum-operands", einsum("i,i"), floats(2), mentions=["2 inputs", "1 tensor"]),
    rejected("einsum-character", einsum("i1"), floats(2, 2), mentions=["i1"]),
    case("dft", both_ways, floats(2, 5), floats(2, 5), tolerance=1e-4),
    case("dft-empty", both_ways, floats(2, 0), floats(2, 0), reference=lambda x, _: [x] * 4),
    rejected("dft-shapes", relay.dft, floats(2), floats(3), mentions=["(2)", "(3)"], tvm_refuses=False),
    case(
        "stft",
        lambda x, window: [relay.stft(x, 4, 3, 4, window), relay.stft(x, 5, 2, 4, window, True, False)],
        floats(2, 9),
        floats(4),
        tolerance=1e-4,
    ),
    rejected(
        "stft-window",
        lambda x, w: relay.stft(x, 4, 1, 4, w),
        floats(1, 9),
        floats(3),
        mentions=["(3)"],
        tvm_refuses=False,
    ),
    case("split-keys", lambda *keys: [random.threefry_split(key) for key in keys], KEY, LAST_STEP, FULL_PATH),
    case("generate", lambda key: [random.threefry_generate(key, shape) for shape in ((8,), (2, 5), (1,))], LAST_STEP),
    case("generate-past-the-counter", lambda key: random.threefry_generate(key, (4,)), LAST_COUNT),
    *(
        case(
            f"distributions-{dtype}",
            lambda key, a, b, dtype=dtype: [
                random.uniform(key, (2, 3), dtype, a, b),
                random.normal(key, (5,), dtype, a, b),
            ],
            KEY,
            given(-1, dtype),
            given(2.5, dtype),
        )
        for dtype in ("float32", "float64")
    ),
    case("multinomial", lambda key, weights: random.multinomial(key, weights, 9), KEY, floats(2, 5, low=-0.5)),
    rejected("short-key", random.threefry_split, given(np.zeros(4), "uint64"), mentions=["key", "(4)"]),
]
