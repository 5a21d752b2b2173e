// The examples in the menu. Their files are the page's own, so a link to one is short and opens in any copy.
import type { Scene } from "relayscope";
import { digitTensor, sampleDigits } from "./digits.js";
import type { FileCache } from "./file-cache.js";
import { exampleFolder, newScene } from "./scenes.js";

export interface Example {
  title: string;
  model: string;
  files?: string[];
  reference?: string[];
  parts?: Partial<Scene>;
}

export const examples: Example[] = [
  {
    title: "LeNet: draw a digit",
    model: "lenet.relay",
    files: ["lenet.params"],
    parts: {
      inputs: { digit: digitTensor(sampleDigits[3], [1, 1, 28, 28]) },
      selection: "%2",
      view: { "inputs.pad": "digit" },
    },
  },
  {
    title: "MobileNet head",
    model: "mobilenet-head.relay",
    files: ["mobilenet-head.params", "mobilenet-head-input.npy"],
    parts: { selection: "%2" },
  },
  { title: "Small ONNX network", model: "conv-relu-pool.onnx" },
  { title: "Attention block", model: "attention.relay", parts: { selection: "%15" } },
  { title: "Quantised network", model: "quantized.relay", parts: { selection: "%3" } },
  { title: "A NaN to hunt", model: "nan-hunt.relay", parts: { view: { "graph.colour": "nan" } } },
  {
    title: "A divergence to hunt",
    model: "net.relay",
    files: ["net.params", "net-input.npy"],
    reference: ["net-dump/graph_dump.json", "net-dump/output_tensors.params"],
    parts: { view: { drawer: "compare", "graph.colour": "error" } },
  },
  {
    title: "An overflow in float16",
    model: "feed-forward.onnx",
    files: ["feed-forward-inputs.npy"],
    parts: { selection: "/norm/Pow", view: { drawer: "precision" } },
  },
];

export async function exampleScene(example: Example, cache: FileCache): Promise<Scene> {
  const { title, model, files = [], reference = [], parts } = example;
  const download = (name: string) => cache.download(exampleFolder + name, { agreed: false });
  const fileOf = async (name: string) => ({
    ...(await cache.add(name, await download(name))),
    url: exampleFolder + name,
  });
  const [source, tensorFiles, referenceFiles] = await Promise.all([
    model.endsWith(".relay") ? download(model).then((blob) => blob.text()) : fileOf(model),
    Promise.all(files.map(fileOf)),
    Promise.all(reference.map(fileOf)),
  ]);
  const compared = reference.length > 0 && { reference: { files: referenceFiles, rename: {} } };
  return newScene({
    ...parts,
    ...compared,
    model: source,
    files: tensorFiles,
    view: { ...parts?.view, example: title },
  });
}
