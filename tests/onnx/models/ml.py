"""The numeric operators of ai.onnx.ml."""

from math import nan

from case import Case

ML = "ai.onnx.ml"
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
# With the coefficients below, these give scores between 0 and 1, as PROBIT needs.
SAMPLES = [[0.1, 0.3], [0.8, 0.05], [0.3, 0.6]]
ONE_ROW = "coefficients=[0.5,0.25], intercepts=[0.125]"
THREE_ROWS = "coefficients=[0.5,0.25,0.125,0.75,0.25,0.5], intercepts=[0.125,0.0625,0.125]"


def classifier(name: str, attributes: str, x: list[list[float]], by_reference: bool = False) -> Case:
    graph = f"(float[N,2] x) => (label, scores) {{ label, scores = {ML}.LinearClassifier<{attributes}>(x) }}"
    return Case(name, 17, graph, [{"x": x}], by_reference=by_reference)


CASES = [
    Case(
        "Scaler",
        17,
        f"""(float[N,3] x, int64[3] i, double[2,3] d) => (a, b, c) {{
        a = {ML}.Scaler<offset=[1.0,0.0,-1.0], scale=[2.0,0.5,1.0]>(x)
        b = {ML}.Scaler<offset=[0.5], scale=[3.0]>(i)
        c = {ML}.Scaler<offset=[1.0,0.0,-1.0], scale=[2.0,0.5,1.0]>(d) }}""",
        [{"N": 2}],
    ),
    Case(
        "Normalizer",
        17,
        f"""(float[N,3] x, int64[3] i) => (a, b, c, d) {{
        a = {ML}.Normalizer(x)  b = {ML}.Normalizer<norm="L1">(x)  c = {ML}.Normalizer<norm="L2">(x)
        d = {ML}.Normalizer<norm="L2">(i) }}""",
        [{"x": [[1, -3, 2], [-1, -2, -4], [0, 0, 0], [0, -1, -2]], "i": [3, -4, 0]}],
    ),
    Case(
        "Binarizer and Imputer",
        17,
        f"""(float[2,3] x, int64[2,2] i) => (a, b, c, d) {{
        a = {ML}.Imputer<imputed_value_floats=[7.0,8.0,9.0], replaced_value_float=nan>(x)
        b = {ML}.Imputer<imputed_value_floats=[7.0]>(x)
        c = {ML}.Imputer<imputed_value_int64s=[5,6], replaced_value_int64=-1>(i)
        d = {ML}.Binarizer<threshold=1.0>(a) }}""",
        [{"x": [[nan, 0, 1], [2, nan, -1]], "i": [[-1, 0], [3, -1]]}],
    ),
    Case(
        "ArrayFeatureExtractor",
        17,
        f"""(float[2,2,4] x, int64[4] row, int64[2,1] i, int64 one) => (a, b, c) {{
        a = {ML}.ArrayFeatureExtractor(x, i)  b = {ML}.ArrayFeatureExtractor(row, i)
        c = {ML}.ArrayFeatureExtractor(x, one) }}""",
    ),
    Case(
        "FeatureVectorizer",
        17,
        f"""(float[N,F] x, float[N,2,2] z, int64[3] i) => (a, b) {{
        a = {ML}.FeatureVectorizer<inputdimensions=[2,5,3]>(x, z, z)
        b = {ML}.FeatureVectorizer<inputdimensions=[3]>(i) }}""",
        [{"N": 2, "F": 3}, {"N": 1, "F": 1}],
    ),
    Case(
        "OneHotEncoder and LabelEncoder",
        17,
        f"""(int64[2,2] i, float[4] x) => (a, b, c, d, e) {{
        a = {ML}.OneHotEncoder<cats_int64s=[3,-1,0,8], zeros=0>(i)
        finite = {ML}.Imputer<imputed_value_floats=[8.0], replaced_value_float=nan>(x)
        b = {ML}.OneHotEncoder<cats_int64s=[1,2,3]>(finite)
        c = {ML}.LabelEncoder<keys_int64s=[0,3], values_int64s=[10,30]>(i)
        d = {ML}.LabelEncoder<keys_int64s=[0,3], values_floats=[0.5,1.5], default_float=9.0>(i)
        e = {ML}.LabelEncoder<keys_floats=[1.5,7.0], values_int64s=[4,5], default_int64=6>(x) }}""",
        [{"i": [[0, 3], [-1, 8]], "x": [1.5, 2, nan, 7]}],
    ),
    Case(
        "LinearRegressor of one sample, without intercepts",
        17,
        f"(float[2] x) => (y) {{ y = {ML}.LinearRegressor<coefficients=[0.5,-2.0]>(x) }}",
    ),
    *(
        Case(
            f"LinearRegressor with {transform}",
            17,
            f"""(float[N,2] x) => (y) {{
            y = {ML}.LinearRegressor<targets=3, {THREE_ROWS}, post_transform="{transform}">(x) }}""",
            [{"x": SAMPLES}],
        )
        for transform in TRANSFORMS
    ),
    *(
        classifier(
            f"LinearClassifier with {transform}",
            f'{THREE_ROWS}, classlabels_ints=[7,-2,4], multi_class=1, post_transform="{transform}"',
            SAMPLES,
        )
        for transform in TRANSFORMS
    ),
    # onnxruntime leaves a softmax out where there is one score.
    *(
        classifier(
            f"LinearClassifier of one score with {transform}",
            f'{ONE_ROW}, classlabels_ints=[5,7], post_transform="{transform}"',
            [[1, 2], [-3, 1]],
            by_reference="SOFTMAX" in transform,
        )
        for transform in TRANSFORMS[:-1]
    ),
    classifier(
        "LinearClassifier with a tie, and a zero that stays",
        'coefficients=[1.0,0.0,0.0,1.0], intercepts=[0.0,0.0], classlabels_ints=[5,7], post_transform="SOFTMAX_ZERO"',
        [[2, 2], [-3, 0]],
    ),
]
