"""FuseOps and DefuseOps."""

from cases import Array
from pass_cases import PassCase, array, main, ramp

PARAMETERS = "%x: f32[1, 2, 4, 4], %w: f32[2, 2, 1, 1], %b: f32[2], %c: bool"
CONSTANTS = [ramp(2), array([4, 8], "int64"), array(1, "int8")]
CONV = "nn.conv2d(%x, %w, channels=2, kernel_size=[1, 1])"
CHAIN = f"nn.relu(add(nn.bias_add({CONV}, %b), tanh(negative(%x))))"
DIAMONDS = "%0 = tanh(%x); %1 = add(exp(%0), negative(%0)); %2 = add(tanh(%1), negative(%1)); add(abs(%2), %2)"
SPLIT = "%0 = split(exp(%x), indices_or_sections=2, axis=1);"
FUSED = "fn (%p: f32[2], Primitive=1) { add(exp(%p), %p) }"


def fuse(name: str, body: str, before: str = "", **options: int) -> PassCase:
    return PassCase(name, "FuseOps", before + main(PARAMETERS, body), CONSTANTS, {}, options)


def fuse_open(name: str, body: str, parameters: str, **inputs: Array) -> PassCase:
    return PassCase(name, "FuseOps", main(parameters, body), inputs=inputs)


def defuse(name: str, body: str, instead: str | None = None) -> PassCase:
    return PassCase(name, "DefuseOps", main("%x: f32[2]", body), instead=instead and main("%x: f32[2]", instead))


CASES = [
    fuse("layer", f"nn.max_pool2d({CHAIN}, pool_size=[2, 2])"),
    fuse("level-0", f"add({CHAIN}, 1f)", fuse_opt_level=0),
    fuse("level-1", f"add({CHAIN}, 1f)", fuse_opt_level=1),
    *(fuse(f"depth-{depth}", DIAMONDS, max_depth=depth) for depth in (1, 3, 4, 6, 7, 9)),
    fuse("diamond-after-convolution", f"%0 = {CONV}; add(nn.relu(%0), multiply(sigmoid(%0), %0))"),
    fuse("two-convolutions", f"add(nn.relu({CONV}), tanh({CONV}))"),
    fuse("second-line-first-operand", f"%0 = tanh({CONV}); %1 = nn.relu({CONV}); add(%1, %0)"),
    fuse("residual", f"%0 = nn.relu({CONV}); add({CONV.replace('%x', '%0')}, %0)"),
    fuse("injective-after-convolution", f"exp(transpose(nn.relu({CONV}), axes=[0, 1, 3, 2]))"),
    fuse("injective-beside-convolution", f"add({CONV}, transpose(exp(%x), axes=[0, 1, 3, 2]))"),
    fuse("convolution-is-broadcast", f"add({CONV}, expand_dims(broadcast_to(%x, shape=[3, 2, 4, 4]), axis=1))"),
    fuse("reduction", "exp(sum(transpose(tanh(%x), axes=None), axis=[1]))"),
    fuse("reduction-on-the-way", "%0 = exp(%x); divide(%0, sum(negative(%0), axis=[1], keepdims=True))"),
    fuse("two-results", "%0 = exp(%x); (tanh(%0), negative(%0))"),
    fuse("constants", 'multiply(add(add(%b, $0), 1f), cast(add(cast(%b, dtype="int8"), $2), dtype="float32"))'),
    fuse("constant-of-opaque", "nn.pad(tanh(%x), 1f, pad_width=[[0, 0], [0, 0], [1, 1], [1, 1]])"),
    fuse("concatenation", f"exp(concatenate((tanh(%x), nn.relu({CONV}), %x), axis=1))"),
    fuse("fields", f"{SPLIT} add(tanh(%0.0), %0.1)"),
    fuse("field-is-result", f"{SPLIT} %0.1"),
    fuse("fields-apart", f"{SPLIT} (%0.0, tanh(%0.1))"),
    fuse("field-of-opaque", "%0 = nn.batch_norm(%x, %b, %b, %b, abs(%b)); nn.relu(%0.0)"),
    fuse("no-call", "(%x, %b).1"),
    fuse("nested-tuple", "%0 = ((exp(%x), %b), tanh(%x)); add(%0.1, 1f)"),
    fuse("only-reshapes", "(squeeze(reshape(%x, newshape=[1, -1]), axis=[0]), reshape(exp(%x), newshape=[-1]))"),
    fuse("barrier", "%0 = exp(%x); add(annotation.stop_fusion(%0), %0)"),
    fuse("let", "let %y = tanh(exp(%x)); negative(add(%y, %y))"),
    fuse("if", "%0 = exp(%x); tanh(if (%c) { add(negative(%0), 1f) } else { abs(%0) })"),
    fuse("closure", "%0 = exp(%b); let %f = fn (%y: f32[2]) { tanh(add(%y, %0)) }; %f(%f(negative(%0)))"),
    fuse("global", "exp(@f(tanh(%b)))", "def @f(%y: f32[2]) -> f32[2] { add(exp(%y), 1f) }"),
    fuse("reference", "let %r = ref(exp(%b)); ref_write(%r, add(tanh(ref_read(%r)), 1f)); exp(ref_read(%r))"),
    fuse("fused-already", f"%0 = {FUSED}; tanh(%0(negative(%b)))"),
    fuse("shape-is-a-value", "exp(dyn.reshape(tanh(%x), $1, newshape=[]))"),
    fuse_open("open-batch", "tanh(add(exp(%x), %b))", "%x: f32[?, 2], %b: f32[2]", x=ramp(3, 2)),
    defuse("defuse", f"%0 = {FUSED}; tanh(%0(negative(%x)))"),
    defuse("defuse-twice-called", f"%0 = {FUSED}; %0(%0(%x))"),
    defuse("defuse-nested", f"%1 = fn (%q: f32[2]) {{ %0 = {FUSED}; %0(tanh(%q)) }}; %1(%x)"),
    defuse("defuse-let-bound", f"let %f = {FUSED}; %f(%x)"),
    defuse("defuse-unused-argument", "%0 = fn (%p: f32[2], %q: f32[2]) { %q }; tanh(%0(exp(%x), %x))"),
]
