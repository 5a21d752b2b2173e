// Prints a PyTorch network as Relay, runs it, and reads every tensor by its ONNX name. The file came from
//   net = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
//   torch.onnx.export(net, torch.randn(1, 3, 32, 32), "conv-relu-pool.onnx", input_names=["input"])
// Usage: node examples/inspect-onnx.mjs
import { loadFile } from "relayscope";

const model = await loadFile(new URL("models/conv-relu-pool.onnx", import.meta.url));
console.log(model.toText());

const input = Float32Array.from({ length: 3 * 32 * 32 }, (_, i) => (i % 17) / 4 - 2);
export const trace = await model.run({ input });

for (const { name, op, aliases } of model.nodes) {
  const { shape } = trace.get(name);
  const { min, max } = trace.stats(name);
  console.log(`${name} ${op} [${shape}] from ${min.toFixed(3)} to ${max.toFixed(3)} ${aliases.join(" ")}`);
}

export const features = trace.get("/0/Conv_output_0");
