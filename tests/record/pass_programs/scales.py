"""BackwardFoldScaleAxis and ForwardFoldScaleAxis."""

from pass_cases import PassCase, array, main, ramp

CONSTANTS = [ramp(4, 1, 1), -ramp(4, 1, 1), ramp(4), array([[[1]], [[0]], [[2]], [[3]]]), ramp(1, 2, 1, 1, 2)]
CHANNELS_FIRST = "%x: f32[1, 4, 3, 3], %w: f32[4, 4, 1, 1], %d: f32[4, 1, 1, 1], %g: f32[4, 2, 1, 1], %b: f32[4, 1, 1]"
CHANNELS_LAST = "%x: f32[1, 3, 3, 4], %w: f32[1, 1, 4, 4]"
BLOCKED = "%x: f32[1, 2, 3, 3, 2], %w: f32[2, 2, 1, 1, 2, 2], %b: f32[2, 1, 1, 2]"
VOLUME = "%x: f32[1, 4, 2, 2, 2], %w: f32[4, 4, 1, 1, 1]"
MATRICES = "%x: f32[2, 4], %w: f32[4, 4], %b: f32[4]"
NHWC = ', data_layout="NHWC", kernel_layout="HWIO"'
NCHW2C = ', data_layout="NCHW2c", kernel_layout="OIHW2i2o"'


def conv(data: str = "%x", weight: str = "%w", more: str = "") -> str:
    return f"nn.conv2d({data}, {weight}, channels=4, kernel_size=[1, 1]{more})"


def conv3d(data: str) -> str:
    return f"nn.conv3d({data}, %w, channels=4, kernel_size=[1, 1, 1])"


def fold(direction: str, name: str, body: str, parameters: str, declines: bool) -> PassCase:
    """`declines` is for where TVM's result has other values, or no type."""
    text = main(parameters, body)
    instead = text if declines else None
    return PassCase(f"{direction.lower()}-{name}", f"{direction}FoldScaleAxis", text, CONSTANTS, instead=instead)


def backward(name: str, body: str, parameters: str = CHANNELS_FIRST, declines: bool = False) -> PassCase:
    return fold("Backward", name, body, parameters, declines)


def forward(name: str, body: str, parameters: str = CHANNELS_FIRST, declines: bool = False) -> PassCase:
    return fold("Forward", name, body, parameters, declines)


SCALED = "multiply(%x, $0)"

CASES = [
    backward("plain", f"multiply(%b, {conv()})"),
    backward("sum-and-relu", f"multiply(nn.relu(subtract(%b, {conv()})), $0)"),
    backward("bias", f"multiply(nn.bias_add({conv()}, $2), $1)"),
    backward("bias-of-another-axis", f"multiply(nn.bias_add({conv()}, $2, axis=-3), $1)"),
    backward("scalar", f"multiply(nn.leaky_relu({conv()}, alpha=0.5f), 2f)"),
    backward("two-branches", f"multiply(add(nn.relu({conv()}), {conv('%x', '%d', ', groups=4')}), $0)"),
    backward("two-scales", f"multiply(multiply({conv()}, $0), $1)"),
    backward("two-layers", f"multiply({conv(f'multiply({conv()}, $0)')}, $1)"),
    backward("negative-after-relu", f"multiply(nn.relu({conv()}), $1)"),
    backward("unknown-after-relu", f"multiply(nn.relu({conv()}), %b)"),
    backward("shared", f"%0 = {conv()}; (multiply(%0, $0), %0)"),
    backward("grouped", f"multiply({conv('%x', '%g', ', groups=2')}, $0)"),
    backward("whole-tensor-added", f"multiply(add({conv()}, %x), $0)"),
    backward("channels-last", f"multiply({conv(more=NHWC)}, $2)", CHANNELS_LAST),
    backward("blocked", f"multiply(add({conv(more=NCHW2C)}, %b), $4)", BLOCKED),
    backward("volume", f"multiply({conv3d('%x')}, expand_dims($0, axis=1))", VOLUME),
    backward("dense", "multiply(nn.relu(add(nn.dense(%x, %w, units=4), %b)), $2)", MATRICES),
    backward("negative-after-one-relu", f"multiply(add({conv()}, nn.relu({conv()})), $1)", declines=True),
    backward(
        "dense-of-rank-3",
        "multiply(nn.dense(%x, %w, units=4), reshape($2, newshape=[4, 1]))",
        "%x: f32[2, 4, 4], %w: f32[4, 4]",
        declines=True,
    ),
    forward("plain", conv("multiply(%b, %x)")),
    forward("sum-and-relu", conv(f"subtract(%b, nn.relu({SCALED}))")),
    forward("scalar", conv("nn.relu(multiply(%x, 2f))")),
    forward("depthwise", conv(SCALED, "%d", ", groups=4")),
    forward("grouped", conv(SCALED, "%g", ", groups=2")),
    forward("two-takers", f"%0 = nn.relu({SCALED}); add({conv('%0')}, {conv('%0', '%d', ', groups=4')})"),
    forward("one-user-refuses", f"%0 = {SCALED}; add({conv('%0')}, %0)"),
    forward("negative-before-relu", conv("nn.relu(multiply(%x, $1))")),
    forward("let", f"let %y = {SCALED}; {conv('%y')}"),
    forward("field-of-a-tuple", conv("(%x, %b).0")),
    forward("channels-last", conv("add(multiply(%x, $2), $2)", more=NHWC), CHANNELS_LAST),
    forward("blocked", conv("add(multiply(%x, $4), %b)", more=NCHW2C), BLOCKED),
    forward("volume", conv3d("multiply(%x, expand_dims($0, axis=1))"), VOLUME),
    forward("dense", "nn.dense(add(multiply(%x, $2), %b), %w, units=4)", MATRICES),
    forward("zero-before-sum", conv("add(multiply(%x, $3), %b)"), declines=True),
    forward(
        "integers-before-sum",
        "nn.dense(add(multiply(%x, 3), %b), %w, units=4)",
        MATRICES.replace("f32", "i32"),
        declines=True,
    ),
]
