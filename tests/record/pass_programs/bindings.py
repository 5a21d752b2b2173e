"""DeadCodeElimination, RemoveUnusedFunctions, ToANormalForm and ToGraphNormalForm."""

from pass_cases import PassCase, main

PARAMETERS = "%x: f32[2], %c: bool"
BOX = "type Box[A] { Full(A), Empty }\n"
BUMP = "def @bump(%r) -> () { let %y: f32[2] = ref_read(%r); ref_write(%r, add(%y, 1f)) }\n"
CHAIN = "def @a(%y: f32[2]) -> f32[2] { exp(%y) }\ndef @b(%y: f32[2]) -> f32[2] { @a(%y) }\n"
LOOP = "let %f = fn (%n: int32, %y: f32[2]) -> f32[2] { if (equal(%n, 0)) { %y } else { %f(%n - 1, tanh(%y)) } };"
WRITE = "let %r = ref(%x); let %u = ref_write(%r, exp(%x));"

# For each: what comes before @main, and its body.
PURE = {
    "graph": ("", "%0 = add(%x, 1f); %1 = (multiply(%0, %0), exp(%0)); add(%1.1, %1.0)"),
    "dead-chain": ("", "let %a = exp(%x); let %b = tanh(%a); let %d = negative(%x); add(%d, %d)"),
    "used-once": ("", "let %a = exp(%x); let %b = tanh(%a); add(%b, %x)"),
    "once-by-a-shared-node": ("", "let %a = exp(%x); %0 = tanh(%a); add(%0, %0)"),
    "aliases": ("", "let %a = exp(%x); let %b = tanh(%a); let %d = %a; let %e = %x; add(add(%d, %b), add(%a, %e))"),
    "let-as-operand": ("", "%0 = exp(%x); %1 = (let %a = tanh(%0); let %b = abs(%x); add(%a, %a)); add(%1, %0)"),
    "branches": ("", "%0 = exp(%x); %1 = tanh(%x); if (%c) { add(%0, %1) } else { add(abs(%1), %0) }"),
    "let-for-one-branch": ("", "let %a = exp(%x); if (%c) { %a } else { let %b = abs(%x); %x }"),
    "captured": ("", "let %a = exp(%x); let %f = fn (%y: f32[2]) { add(%y, %a) }; %f(%f(%x))"),
    "primitive": ("", "%0 = fn (%p: f32[2], Primitive=1) { add(exp(%p), 1f) }; %0(tanh(%x))"),
    "match": (BOX, "let %a = exp(%x); match (Full(%a)) { Full(%h) => { let %b = abs(%h); tanh(%h) }, _ => %x, }"),
    "dead-loop": ("", f"{LOOP} %x"),
    "dead-call": (CHAIN, "let %a = @b(%x); let %d = nn.dropout(%x); @a(%x)"),
}
EFFECTS = {
    "write": ("", f"{WRITE} let %unread = ref(%x); ref_read(%r)"),
    "write-in-a-global": (BUMP, "let %r = ref(%x); let %u = @bump(%r); ref_read(%r)"),
    "write-in-a-closure": (BUMP, "let %r = ref(%x); let %f = fn () { @bump(%r) }; let %u = %f(); ref_read(%r)"),
    "closure-not-called": (BUMP, "let %r = ref(%x); let %f = fn () { @bump(%r) }; ref_read(%r)"),
    "closure-from-a-tuple": (BUMP, "let %r = ref(%x); %0 = (fn () { @bump(%r) }, 1).0; let %u = %0(); ref_read(%r)"),
    "loop": ("", f"{LOOP} %f(3, %x)"),
}


def each(prefix: str, transform: str, programs: dict[str, tuple[str, str]], **options: bool) -> list[PassCase]:
    return [
        PassCase(f"{prefix}-{name}", transform, before + main(PARAMETERS, body), options=options)
        for name, (before, body) in programs.items()
    ]


def prune(name: str, body: str, *entries: str) -> PassCase:
    text = CHAIN + "def @spare() -> int32 { 1 }\n" + main(PARAMETERS, body)
    return PassCase(name, "RemoveUnusedFunctions", text, options={"entry_functions": ["main", *entries]})


CASES = [
    *each("dead", "DeadCodeElimination", PURE | EFFECTS),
    *each("inline", "DeadCodeElimination", PURE | EFFECTS, inline_once=True),
    *each("a-normal", "ToANormalForm", PURE | EFFECTS),
    *each("graph-normal", "ToGraphNormalForm", PURE),
    PassCase(
        "ignoring-effects",
        "DeadCodeElimination",
        main(PARAMETERS, f"{WRITE} %x"),
        options={"ignore_impurity": True},
    ),
    PassCase(
        "graph-normal-write",
        "ToGraphNormalForm",
        main(PARAMETERS, f"{WRITE} let %a = tanh(%x); add(%a, ref_read(%r))"),
        instead=main(PARAMETERS, f"{WRITE} add(tanh(%x), ref_read(%r))"),
    ),
    prune("no-function-used", "%x"),
    prune("used-through-another", "@b(%x)"),
    prune("used-as-a-value", "let %f = @a; %f(%x)"),
    prune("second-entry", "%x", "spare"),
]
