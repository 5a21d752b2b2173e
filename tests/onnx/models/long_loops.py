"""Each way for a loop to fill a large tensor. tests/long-loops.test.mjs runs the same models for 100,000 rounds.

Every model gives the rows of x negated, in reverse order if its name says "reversed".
"""

from case import Case

CONSTANTS = """int64 zero = {0}, int64 one = {1}, int64 back = {-1}, int64[1] first = {0},
    int64[1] second = {1}, int64[2] both = {0,1}, int64[2] wide = {1,8}, int64[2] rows = {-1,8},
    int64[3] tens = {-1,10,8}, int64 forever = {9223372036854775807}, bool yes = {1}"""


def case(name: str, nodes: str) -> Case:
    graph = f"(float[T,8] x) => (y) <{CONSTANTS}> {{ shape = Shape(x)  n = Gather(shape, zero)  {nodes} }}"
    return Case(name, 18, graph, [{"T": 100}])


def counted(result: str, start: str, kind: str, nodes: str) -> str:
    """A loop over the rows of x, whose `nodes` make the state t of the state s and the row v."""
    return f"""{result} = Loop(n, "", {start}) <body = b (int64 i, bool c, {kind} s) => (bool d, {kind} t) {{
        d = Identity(c)  u = Gather(x, i)  v = Neg(u)  {nodes} }}>"""


def scan(source: str, attributes: str = "") -> str:
    return f"""y = Scan({source}) <num_scan_inputs=1, {attributes}
        body = b (float[8] u) => (float[8] v) {{ v = Neg(u) }}>"""


LIST = "seq(float[])"
TABLE = "float[]"
NO_LIST = "none = SequenceEmpty()  "
NO_ROWS = "none = Slice(x, first, first)  "
STACK = "  y = ConcatFromSequence<axis=0, new_axis=1>(all)"
AT_ROW = "row = Unsqueeze(v, first)  at = Unsqueeze(i, both)  "

CASES = [
    case("a scan", scan("x")),
    case("a scan reversed", scan("x", "scan_input_directions=[1],")),
    case("a scan along the columns of a view", "columns = Transpose(x)  " + scan("columns", "scan_input_axes=[1],")),
    case(
        "a while loop with no trip count",
        """y = Loop(forever, yes) <body = b (int64 i, bool c) => (bool d, float[8] v) {
            u = Gather(x, i)  v = Neg(u)  next = Add(i, one)  d = Less(next, n) }>""",
    ),
    case(
        "a scan within a scan",
        """blocks = Reshape(x, tens)
        all = Scan(blocks) <num_scan_inputs=1, body = a (float[10,8] block) => (float[10,8] done) {
            done = Scan(block) <num_scan_inputs=1, body = b (float[8] u) => (float[8] v) { v = Neg(u) }> }>
        y = Reshape(all, rows)""",
    ),
    case("a sequence appended to", NO_LIST + counted("all", "none", LIST, "t = SequenceInsert(s, v)") + STACK),
    case("a sequence reversed", NO_LIST + counted("all", "none", LIST, "t = SequenceInsert(s, v, zero)") + STACK),
    case(
        "a sequence whose elements are replaced",
        "parts = SplitToSequence<keepdims=0>(x)  "
        + counted(
            "all",
            "parts",
            LIST,
            "e = SequenceAt(s, i)  f = Neg(e)  r = SequenceErase(s, i)  t = SequenceInsert(r, f, i)",
        )
        + STACK,
    ),
    case(
        "one sequence popped onto another, reversed",
        NO_LIST
        + """parts = SplitToSequence<keepdims=0>(x)
        rest, all = Loop("", yes, parts, none) <body = b (int64 i, bool c, seq(float[]) p, seq(float[]) s)
            => (bool d, seq(float[]) q, seq(float[]) t) {
            u = SequenceAt(p, back)  v = Neg(u)  q = SequenceErase(p)  t = SequenceInsert(s, v)
            left = SequenceLength(q)  d = Greater(left, zero) }>"""
        + STACK,
    ),
    case(
        "a sequence mapped",
        """parts = SplitToSequence<keepdims=0>(x)
        all = SequenceMap(parts) <body = b (float[8] u) => (float[8] v) { v = Neg(u) }>"""
        + STACK,
    ),
    case("ScatterND", counted("y", "x", TABLE, AT_ROW + "t = ScatterND(s, at, row)")),
    case(
        "ScatterElements twice a round",
        counted(
            "y",
            "x",
            TABLE,
            AT_ROW
            + """places = Expand(at, wide)  r = ScatterElements<reduction="add">(s, places, row)
            t = ScatterElements<reduction="add">(r, places, row)""",
        ),
    ),
    case(
        "ScatterND of what it reads from the state",
        counted(
            "y", "x", TABLE, "at = Unsqueeze(i, both)  old = GatherND(s, at)  row = Neg(old)  t = ScatterND(s, at, row)"
        ),
    ),
    case("Concat", NO_ROWS + counted("y", "none", TABLE, "row = Unsqueeze(v, first)  t = Concat<axis=0>(s, row)")),
    case(
        "Concat reversed",
        NO_ROWS + counted("y", "none", TABLE, "row = Unsqueeze(v, first)  t = Concat<axis=0>(row, s)"),
    ),
    case(
        "Concat of columns",
        NO_ROWS
        + "start = Transpose(none)  "
        + counted("all", "start", TABLE, "column = Unsqueeze(v, second)  t = Concat<axis=1>(s, column)")
        + "  y = Transpose(all)",
    ),
]
