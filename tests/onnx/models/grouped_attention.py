"""GroupQueryAttention, in each way that a decoder calls it."""

from collections.abc import Sequence

from case import Case, Run


def step(last: Sequence[int], new: int, past: int, total: int, **more: object) -> Run:
    """`last` is seqlens_k, and `past` the positions that the cache has room for."""
    return {"B": len(last), "S": new, "L": new, "P": past, "T": total, "last": last, "total": total, **more}


PROMPT = step([2], 3, 0, 3)
PADDED_PROMPT = step([0, 2], 3, 0, 3)
CONTINUED_PROMPT = step([3], 2, 2, 4)
RAGGED_STEP = step([2, 0], 1, 2, 3)
STEP_IN_BUFFER = step([1], 1, 4, 2)
ANGLES = ", float[8,8] cos, float[8,8] sin"


def grouped(name: str, runs: Sequence[Run], attributes: str = "", inputs: str = "", more: str = "") -> Case:
    outputs = "y, keys, values, qk" if "qk_output" in attributes else "y, keys, values"
    graph = f"""(float[B,S,32] q, float[B,L,16] k, float[B,L,16] v, float[B,1,P,16] pk, float[B,1,P,16] pv,
        int32[B] last, int32 total {inputs}) => ({outputs}) {{
        {outputs} = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1 {attributes}>(
            q, k, v, pk, pv, last, total {more}) }}"""
    return Case(name, 17, graph, runs, weights="cos sin")


CASES = [
    grouped("prompts and steps", [PADDED_PROMPT, CONTINUED_PROMPT, RAGGED_STEP, STEP_IN_BUFFER, step([1], 2, 3, 2)]),
    grouped(
        "a cache shared with another layer",
        [step([1, 2], 3, 3, 3, L=0), step([2], 1, 4, 3, L=0)],
        ", do_rotary=1",
        ANGLES,
        ", cos, sin",
    ),
    grouped(
        "position ids",
        [
            step([3], 2, 2, 4, places=[[6, 1]]),
            step([2, 0], 1, 2, 3, places=[[5], [2]]),
            step([1], 2, 0, 2, places=[[3, 4]]),
        ],
        ", do_rotary=1, rotary_interleaved=1",
        f"{ANGLES}, int64[B,S] places",
        ", cos, sin, places",
    ),
    grouped(
        "a bias on capped scores",
        [CONTINUED_PROMPT, STEP_IN_BUFFER],
        ", softcap=1.5, qk_output=1",
        ", float[1,2,S,T] bias",
        ', "", "", "", bias',
    ),
    grouped("sinks", [PROMPT, RAGGED_STEP], ", local_window_size=2", ", float[2] sinks", ', "", "", "", "", sinks'),
    grouped("a smooth softmax", [CONTINUED_PROMPT], ", smooth_softmax=1, qk_output=2"),
    grouped("a window on a padded prompt", [PADDED_PROMPT], ", local_window_size=1, softcap=5.0"),
    grouped("attention both ways", [PADDED_PROMPT, CONTINUED_PROMPT], ", causal=0"),
    grouped(
        "chunks at different positions",
        [step([3, 1], 2, 4, 4, counts=[2, 2])],
        "",
        ", int32[B] counts",
        ', ""' * 9 + ", counts",
    ),
    Case(
        "packed float16 with a partial rotation",
        17,
        """(float16[1,2,96] qkv, int32[1] last, int32 total, float16[2,8] cos, float16[2,8] sin) => (y, keys, values) {
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1, do_rotary=1>(
            qkv, "", "", "", "", last, total, cos, sin) }""",
        [{"last": [1], "total": 2}],
        tolerance=1e-2,
    ),
]
