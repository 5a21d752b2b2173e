// ONNX's test data, whose files go by their places. It needs no runtime.

export interface TestPlace {
  among: "inputs" | "outputs";
  index: number;
}

/** Of a file such as test_data_set_0/output_1.pb. */
export function placeOfTestFile(path: string): TestPlace | undefined {
  const [, side, index] = /(?:^|[/\\])(input|output)_(\d+)\.pb$/.exec(path) ?? [];
  return side ? { among: side === "input" ? "inputs" : "outputs", index: Number(index) } : undefined;
}
