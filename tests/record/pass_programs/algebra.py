"""SimplifyExpr."""

from cases import Array
from pass_cases import PassCase, array, main, ramp

PAIR = "%x: f32[2, 3], %y: f32[2, 3]"
CONSTANTS = [ramp(3), ramp(2, 1), array([[1]]), array([0, 0, 0])]
IMAGE = "%x: f32[1, 8, 2, 3]"
ZEROS = 'zeros(shape=[2, 3], dtype="float32")'


def simplify(name: str, body: str, parameters: str = PAIR, **inputs: Array) -> PassCase:
    return PassCase(name, "SimplifyExpr", main(parameters, body), CONSTANTS, inputs)


def decline(name: str, body: str, parameters: str = PAIR, **inputs: Array) -> PassCase:
    """TVM's rewrite would change the values."""
    text = main(parameters, body)
    return PassCase(name, "SimplifyExpr", text, CONSTANTS, inputs, instead=text)


def casts(operand: str, *dtypes: str) -> str:
    return casts(f'cast({operand}, dtype="{dtypes[0]}")', *dtypes[1:]) if dtypes else operand


def layouts(operand: str, *names: str) -> str:
    if len(names) == 1:
        return operand
    return layouts(f'layout_transform({operand}, src_layout="{names[0]}", dst_layout="{names[1]}")', *names[1:])


def clip(least: int, most: int) -> str:
    return f"clip(%x, a_min={least}f, a_max={most}f)"


def dequantize(scale: str, axis: int = -1) -> str:
    return f'qnn.dequantize(%x, {scale}, 3, out_dtype="float32", axis={axis})'


FILLERS = [
    simplify("likes", "(zeros_like(%x), ones_like(%x), full_like(%x, 2f), broadcast_to_like($0, %y))"),
    simplify(
        "likes-of-two", "(reshape_like(%x, transpose(%y, axes=None)), collapse_sum_like(%x, $0), cast_like(%x, 1))"
    ),
    simplify("likes-unsized", "(ones_like(%x), cast_like(%x, 1), %x + zeros_like(%x))", "%x: f32[?]", x=ramp(2)),
    simplify("identities", "(exp(%x) * 1f, 1f * %y, %x / ones_like(%y), %y - 0f, 0f + %x, %x * $2)"),
    simplify("not-identities", "(0f - %x, 1f / %x, %x + $3, %x * 0f, sum(%x) * $2)"),
    simplify("identity-that-broadcasts", f"%x + {ZEROS}", "%x: f32[3]"),
    simplify("filled", f"(maximum(%x, {ZEROS}), full(3f, shape=[3]) - %y, ones_like(%x) / %y, less(%x, {ZEROS}))"),
    simplify("filler-shared", f"%0 = {ZEROS}; (%x + %0, maximum(%y, %0))"),
    simplify("filler-shared-and-rejoined", f"%0 = {ZEROS}; exp(%0) + %0"),
    decline("filler-unsized", "%x + zeros_like(%y)", "%x: f32[?], %y: f32[?]", x=ramp(1), y=ramp(3)),
]

ARITHMETIC = [
    simplify("double", "%0 = %x + %x; %0 + %0"),
    simplify("double-integers", "%x + %x", "%x: i8[4]"),
    simplify("rsqrt", "(%y / sqrt(exp(%x)), 1f / sqrt(exp(%y)))"),
    simplify("rsqrt-shared", "%0 = sqrt(exp(%x)); (%y / %0, %0)"),
    simplify("add-then-multiply", "($1 * ($0 + %x), (%y + 2f) * $0)"),
    simplify("add-shared", "%0 = %x + $0; (%0 * $1, %0)"),
    simplify("runs", "(%x + $0 + $1 + 2f + $0, 2f * ($1 * (%y * $0)))"),
    simplify("two-batch-norms", "(%x * $0 + $1) * $1 + $0"),
    simplify("constants-only", "($0 + $1) * 2f"),
    simplify("cancelling", "(%x * 2f * 0.5f, %y + 1f + -1f)"),
    simplify("in-lets", "let %a = %x + 1f; let %b = %a * 2f * 3f; %b + %b"),
    simplify("in-primitive", "%0 = fn (%p: f32[2, 3], Primitive=1) { %p * 2f * 3f }; %0(%x)"),
    simplify("in-branches", "%0 = %x * 2f; if (%c) { %0 * 3f } else { %y + 0f }", f"{PAIR}, %c: bool"),
    simplify("square", "%x * %x + 2f * %x * %y + %y * %y"),
    simplify("binomial", "%y * %y * 6f + %x * %x + %y * (%x * 5f)"),
    simplify("binomial-swapped", "5f * (%x * %y) + %y * %y + 6f * %x * %x"),
    simplify("binomial-scaled", "2f * %x * %x + 7f * %x * %y + 3f * %y * %y"),
    simplify("binomial-without-roots", "%x * %x + %x * %y + %y * %y"),
    simplify("binomial-integers", "%x * %x + 5 * %x * %y + 6 * %y * %y", "%x: i32[4], %y: i32[4]"),
    decline("binomial-fractional-roots", "%x * %x + 3 * %x * %y + %y * %y", "%x: i32[4], %y: i32[4]"),
    decline("binomial-of-tensors", "%x * %x + ($0 * %x) * %y + -2f * %y * %y"),
    decline("constants-overflow", "%x * 1e30f * 1e30f", "%x: f32[2]", x=array([0, 1e-30])),
]

MOVEMENT = [
    simplify(
        "reshapes", "reshape(contrib_reverse_reshape(reshape(%x, newshape=[-1]), newshape=[3, -1]), newshape=[1, 6])"
    ),
    simplify("reshape-shared", "%0 = reshape(%x, newshape=[6]); (reshape(%0, newshape=[3, 2]), %0)"),
    simplify(
        "reshapes-unsized", "reshape(reshape(%x, newshape=[-1]), newshape=[-1, 2])", "%x: f32[?, 4]", x=ramp(2, 4)
    ),
    simplify("transposes", "transpose(transpose(%x, axes=[0, 2, -1, 1]), axes=None)", IMAGE),
    simplify("transposes-cancel", "exp(transpose(transpose(%x, axes=None), axes=[1, 0]))"),
    simplify("transpose-idle", f"(transpose(%x, axes=[0, 1, 2, -1]), {layouts('exp(%x)', 'NCHW', 'NCHW')})", IMAGE),
    simplify("layouts", layouts("%x", "NCHW", "NHWC", "CHWN"), IMAGE),
    simplify("blocks-cancel", layouts("%x", "NCHW", "NCHW4c", "NCHW"), IMAGE),
    simplify("blocks-resized", layouts("%x", "NCHW4c", "NCHW", "NCHW2c"), "%x: f32[1, 2, 2, 3, 4]"),
    simplify("transpose-then-blocks", layouts("transpose(%x, axes=[3, 1, 0, 2])", "NCHW", "NCHW4c"), IMAGE),
    simplify(
        "blocks-then-transpose",
        f"transpose({layouts('%x', 'NCHW4c', 'NCHW')}, axes=[2, 0, 3, 1])",
        "%x: f32[1, 2, 2, 3, 4]",
    ),
]

CASTS = [
    simplify("widening", casts("%x", "int16", "int32", "int64", "float32"), "%x: i8[4]"),
    simplify("widening-and-back", casts("%x", "float64", "float32")),
    simplify("narrowing", casts("%x", "float16", "float32")),
    simplify("through-floats", casts("%x", "float32", "int32"), "%x: i16[4]"),
    simplify("rounding-twice", casts("%x", "float32", "float16"), "%x: i32[4]"),
    simplify("through-bool", casts("%x", "bool", "uint8", "float32")),
    decline("sign-lost", casts("%x", "uint8", "int32"), "%x: i8[2]", x=array([-1, 1], "int8")),
    decline("digits-lost", casts("%x", "float32", "int32"), "%x: i32[1]", x=array([2**24 + 1], "int32")),
    simplify("clip-casts", casts(clip(0, 100), "int8", "float32"), "%x: i32[3]", x=array([-5, 50, 500], "int32")),
    simplify("clip-wraps", casts(clip(0, 255), "int8", "int16", "int32"), "%x: f32[3]", x=array([-5, 50.5, 200])),
    simplify("clip-then-one-cast", casts(clip(0, 255), "uint8")),
    simplify("clip-shared", f"%0 = {clip(0, 9)}; (%0, {casts('%0', 'int8', 'int32')})", "%x: i32[3]"),
    decline("clip-truncates", casts(clip(0, 255), "uint8", "float32"), "%x: f32[2]", x=array([1.5, 300])),
    simplify("clip-idle", f"({clip(-128, 127)}, {clip(-500, 500)}, {clip(-127, 127)})", "%x: i8[4]"),
    simplify(
        "clip-after-requantize",
        'clip(qnn.requantize(%x, 1f, 0, 2f, 0, out_dtype="int8"), a_min=-128f, a_max=127f)',
        "%x: i32[4]",
    ),
    simplify(
        "order", f'(argmax({dequantize("2f")}, axis=[1]), argsort({dequantize("2f")}, dtype="int32"))', "%x: i8[2, 3]"
    ),
    simplify("order-within-channels", f"argmin({dequantize('$0', 1)}, axis=[0])", "%x: i8[2, 3]"),
    decline(
        "order-across-channels",
        f"argmax({dequantize('$0', 1)}, axis=[1])",
        "%x: i8[1, 3]",
        x=array([[9, 8, 7]], "int8"),
    ),
    decline("order-reversed", f"argmax({dequantize('-2f')})", "%x: i8[3]"),
]

CASES = FILLERS + ARITHMETIC + MOVEMENT + CASTS
