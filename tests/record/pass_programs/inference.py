"""SimplifyInference, CanonicalizeOps and EliminateCommonSubexpr."""

from pass_cases import PassCase, array, main, ramp

NORMED = "%x: f32[2, 4, 3, 4], %g: f32[4], %b: f32[4]"


def batch_norm(attributes: str = "") -> str:
    return f"(nn.batch_norm(%x, %g, %b, $0, $0{attributes}))"


def inference(name: str, body: str, parameters: str = NORMED) -> PassCase:
    return PassCase(name, "SimplifyInference", main(parameters, body), [ramp(4)])


def canonical(name: str, text: str) -> PassCase:
    return PassCase(name, "CanonicalizeOps", text)


def common(name: str, body: str, parameters: str = "%x: f32[2, 3], %c: bool", before: str = "") -> PassCase:
    return PassCase(name, "EliminateCommonSubexpr", before + main(parameters, body), [ramp(3), ramp(3)])


BIASED = "(%a: f32[2, 3, 2], %v: f32[3]{}) -> f32[2, 3, 2] {{ nn.bias_add(%a, %v) }}"
GUARDED = main(
    "%n: int32, %d: int32",
    "(if (equal(%d, 0)) { 0 } else { divide(%n, %d) }, if (equal(%d, 0)) { 1 } else { divide(%n, %d) })",
)

CASES = [
    inference("batch-norm", f"{batch_norm(', epsilon=0.25f')}.0"),
    inference("batch-norm-last-axis", f"{batch_norm(', axis=-1')}.0"),
    inference("batch-norm-bare", f"{batch_norm(', center=False, scale=False')}.0"),
    inference("batch-norm-statistics", f"%0 = {batch_norm()}; (%0.0, %0.1, %0.2, %0.0)"),
    inference("batch-norm-in-let", f"let %t = {batch_norm()}; %t.0"),
    inference("batch-norm-in-branch", f"if (%c) {{ {batch_norm()}.0 }} else {{ %x }}", f"{NORMED}, %c: bool"),
    inference("batch-norm-half", "%0 = exp(%g); (nn.batch_norm(%x, %g, %g, %g, %0)).0", "%x: f16[2, 4], %g: f16[4]"),
    inference("dropout", "%0 = nn.dropout((nn.dropout(exp(%x))).0); (%0.0, %0.1)"),
    inference("layer-norm", "(nn.layer_norm(%x, %g, %b), nn.layer_norm(%x, %g, %b, axis=1, center=False))"),
    inference("instance-norm", "(nn.instance_norm(%x, %g, %b), nn.instance_norm(%x, %g, %b, axis=-1, scale=False))"),
    inference(
        "group-norm", "(nn.group_norm(%x, %g, %b, num_groups=2), nn.group_norm(%x, %g, %b, num_groups=4, axis=3))"
    ),
    inference("l2", "(nn.l2_normalize(%x, eps=0.01f, axis=[1]), nn.l2_normalize(%x, eps=9f, axis=[0, -1]))"),
    PassCase(
        "batch-norm-unsized",
        "SimplifyInference",
        main("%x: f32[?, 4, ?], %g: f32[4], %b: f32[4]", f"{batch_norm()}.0"),
        [ramp(4)],
        {"x": ramp(2, 4, 3)},
    ),
    canonical(
        "bias-axes", main(NORMED, "(nn.bias_add(%x, %b), nn.bias_add(%x, %b, axis=-1), nn.bias_add(%b, %g, axis=0))")
    ),
    canonical("bias-in-function", "def @f" + BIASED.format("") + main("%x: f32[2, 3, 2], %b: f32[3]", "@f(%x, %b)")),
    canonical("bias-in-closure", main("%x: f32[2, 3, 2], %b: f32[3]", f"let %f = fn {BIASED.format('')}; %f(%x, %b)")),
    canonical(
        "bias-not-to-be-optimized",
        "def @f" + BIASED.format(", SkipOptimization=1") + main("%x: f32[2, 3, 2], %b: f32[3]", "@f(%x, %b)"),
    ),
    common("chains", "add(exp(nn.relu(%x)), exp(nn.relu(%x)))"),
    common("operand-order", "%0 = exp(%x); (add(%x, %0), add(%0, %x))"),
    common("attributes", "(sum(%x, axis=[0]), sum(%x, axis=[1]), sum(%x, axis=[0], keepdims=False))"),
    common("scalars", "(add(%x, 1f), add(%x, 1f), add(%x, 2f), full(1, shape=[2]), full(1f, shape=[2]))"),
    common("equal-tensors-stay-apart", "(add(%x, $0), add(%x, $1), add(%x, $0))"),
    common(
        "fields", "%0 = split(%x, indices_or_sections=2); %1 = split(%x, indices_or_sections=2); (%0.0, %1.0, %1.1)"
    ),
    common("tuples", "(concatenate((%x, %x)), concatenate((%x, %x)), concatenate((%x, %x, %x)))"),
    common("no-operands", '(zeros(shape=[2], dtype="int8"), zeros(shape=[2], dtype="int8"))'),
    common("dropout-stays-apart", "((nn.dropout(%x)).0, (nn.dropout(%x)).0)"),
    common("branches", "if (%c) { negative(exp(%x)) } else { abs(exp(%x)) }"),
    common("lets", "let %a = exp(%x); let %b = exp(%x); (tanh(%a), tanh(%b), tanh(%a))"),
    common("closure", "let %f = fn (%y: f32[2, 3]) { add(exp(%x), %y) }; %f(exp(%x))"),
    common("functions", "(@f(%x), @f(%x), exp(1f))", before="def @f(%y: f32[2, 3]) -> f32[2, 3] { add(%y, exp(1f)) }"),
    common("references", "let %r = ref(%x); let %a = exp(ref_read(%r)); ref_write(%r, %a); (%a, exp(ref_read(%r)))"),
    PassCase(
        "guarded-division",
        "EliminateCommonSubexpr",
        GUARDED,
        inputs={"d": array(0, "int32")},
        instead=main(
            "%n: int32, %d: int32",
            "%0 = equal(%d, 0); (if (%0) { 0 } else { divide(%n, %d) }, if (%0) { 1 } else { divide(%n, %d) })",
        ),
    ),
]
