"""FoldConstant and DynamicToStatic."""

from cases import Array
from pass_cases import PassCase, array, main, ramp

BOX = "type Box[A] { Full(A), Empty }\n"
QUANTIZE = main("%x: i8[3]", 'add(%x, qnn.quantize($0, 0.5f, 1, out_dtype="int8"))')
PRIMITIVE = "%0 = fn (%p: f32[3], Primitive=1) { add(%p, add(1f, 2f)) }; %0(add($0, $0))"


def fold(name: str, body: str, before: str = "") -> PassCase:
    return PassCase(name, "FoldConstant", before + main("%x: f32[3], %c: bool", body), [ramp(3), ramp(2, 3)])


def static(name: str, body: str, *constants: Array, parameters: str = "%x: f32[1, 2, 3, 4]") -> PassCase:
    return PassCase(name, "DynamicToStatic", main(parameters, body), constants)


def ints(*values: int | list[int]) -> Array:
    return array(values, "int64")


CASES = [
    fold("arithmetic", "add(%x, sum(multiply(transpose($1, axes=None), 2f), axis=[1]))"),
    fold("shared", "%0 = exp($0); (add(%x, %0), negative(%0), %0)"),
    fold("tuple-result", "%0 = split($1, indices_or_sections=2); (add(%x, %0.1), %0)"),
    fold("field", "%0 = ((%x, exp(%x)), 1f).0; %0.1"),
    fold("let-chain", "let %a = exp($0); let %b = add(%a, %a); let %y = add(%b, %x); let %d = %b; add(%y, %d)"),
    fold("let-tuple-stays", "let %t = (exp(1f), 2f); add(%x, %t.0)"),
    fold("if", "if (less(1f, 2f)) { let %y = exp(%x); add(%y, %y) } else { %x }"),
    fold("if-operand", "exp(if (equal(1, 2)) { %x } else { add($0, $0) })"),
    fold("if-unknown", "if (%c) { exp($0) } else { add(%x, exp(1f)) }"),
    fold("closure", "let %k = exp(1f); let %f = fn (%y: f32[3]) { add(%y, negative(%k)) }; %f($0)"),
    fold("global", "@f(exp($0))", "def @f(%y: f32[3]) -> f32[3] { add(%y, exp(2f)) }"),
    fold("match", "match (Full(exp($0))) { Full(%h) => add(%h, exp(1f)), _ => %x, }", BOX),
    fold("reference", "let %r = ref(exp(1f)); ref_write(%r, exp(2f)); add(%x, ref_read(%r))"),
    fold("primitive", PRIMITIVE),
    fold("fillers", '(ones(shape=[3], dtype="int8"), full(2f, shape=[3]), zeros_like($0), zeros_like(%x))'),
    fold("shapes", '(shape_of(exp(%x), dtype="int64"), ndarray_size($1, dtype="int32"))'),
    fold("annotations", "add(%x, annotation.stop_fusion(copy($0)))"),
    fold("range", 'add(%x, cast(argsort(negative($0), dtype="int32"), dtype="float32"))'),
    PassCase("quantize-stays", "FoldConstant", QUANTIZE, [ramp(3)]),
    PassCase("quantize-folds", "FoldConstant", QUANTIZE, [ramp(3)], options={"fold_qnn": True}),
    PassCase(
        "shape-unsized", "FoldConstant", main("%x: f32[?, 3]", 'shape_of(%x, dtype="int32")'), [], {"x": ramp(2, 3)}
    ),
    PassCase(
        "size-of-scalar",
        "FoldConstant",
        main("%x: float32", 'ndarray_size(%x, dtype="int32")'),
        instead=main("%x: float32", "1"),
    ),
    static("reshape", "dyn.reshape(%x, $0, newshape=[])", ints(0, -1, 4)),
    static("reshape-computed", "dyn.reshape(%x, multiply($0, $0), newshape=[])", ints(1, 1), parameters="%x: f32[1]"),
    static("broadcast", "dyn.broadcast_to(%x, $0, shape=None)", ints(2, 2, 3, 4)),
    static("squeeze", "dyn.squeeze(%x, $0, axis=[])", ints(0)),
    static("tile", "dyn.tile(%x, $0, reps=[])", ints(2, 1, 1, 2)),
    static("topk", 'dyn.topk(%x, add(1, 1), k=None, axis=2, is_ascend=True, dtype="int32")'),
    static("fillers", '(dyn.zeros($0, shape=None, dtype="int8"), dyn.ones($0, shape=None, dtype="bool"))', ints(2, 3)),
    static("full", 'dyn.full(%x, $0, shape=None, dtype="int8")', ints(2), parameters="%x: int8"),
    static("full-folds", 'dyn.full(2f, $0, shape=None, dtype="float32")', ints(2)),
    static("one-hot", 'dyn.one_hot(%x, 1f, 0f, add(2, 2), axis=0, dtype="float32")', parameters="%x: i32[3]"),
    static("pad", "dyn.nn.pad(%x, $0, exp(1f), pad_width=[])", ints([0, 0], [1, 0], [0, 2], [1, 1])),
    static("pad-by-input", "dyn.nn.pad(%x, $0, %v, pad_width=[])", ints([1, 2]), parameters="%x: f32[2], %v: float32"),
    static(
        "resize",
        'dyn.image.resize2d(%x, $0, $1, size=[], roi=[], method="cubic", cubic_alpha=-0.75f)',
        ints(5, 6),
        array([0, 0, 0, 0]),
    ),
    static(
        "upsampling", 'dyn.nn.upsampling(%x, 2f, 1.5f, scale_h=0f, scale_w=0f, method="bilinear", align_corners=True)'
    ),
    static(
        "upsampling3d",
        "dyn.nn.upsampling3d(%x, 2, 1, 3, scale_d=0f, scale_h=0f, scale_w=0f)",
        parameters="%x: f32[1, 1, 2, 2, 2]",
    ),
    static(
        "slice-by-size",
        'dyn.strided_slice(%x, $0, $1, $2, begin=None, end=None, strides=None, slice_mode="size", axes=None)',
        ints(0, 1, 1, 0),
        ints(1, -1, 2, 3),
        ints(1, 1, 1, 1),
    ),
    static("sparse", "dyn.sparse_to_dense($0, %x, 0f, $1)", ints(0, 3), ints(5), parameters="%x: f32[2]"),
    static(
        "one-after-another",
        '%0 = dyn.tile(%x, $0, reps=[]); dyn.zeros(shape_of(%0, dtype="int32"), shape=None, dtype="int8")',
        ints(2, 1, 1, 2),
    ),
    static(
        "in-branch",
        "if (%c) { dyn.tile(%x, $0, reps=[]) } else { dyn.tile(exp(%x), $0, reps=[]) }",
        ints(2),
        parameters="%x: f32[2], %c: bool",
    ),
    PassCase(
        "shape-is-an-input",
        "DynamicToStatic",
        main("%x: f32[6], %s: i32[2]", "add(dyn.reshape(%x, %s, newshape=[]), exp(1f))"),
        inputs={"s": array([2, 3], "int32")},
    ),
]
