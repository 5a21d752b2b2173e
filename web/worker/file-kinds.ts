// Tells what a file is, by what the library makes of it as a model.
import { init, listExternalData, listModules, load, RelayScopeError } from "relayscope";
import { isPrinted } from "../../common/basics.js";
import { endsAsNumbers } from "../../common/tensor-or-model.js";
import type { FileKind, KindRequest } from "../arrivals/calls.js";
import { isRawName, textOf } from "../logic/files.js";
import { readBlob } from "./blobs.js";

/** Most binary files are told by this much, which spares reading a large one. */
const headSize = 2 ** 16;

/** `foreign` has another format's signature. `faulty text` is no Relay, or too broken to tell. */
interface Verdict {
  is: "model" | "tensors" | "foreign" | "binary" | "damaged ONNX" | "language" | "faulty text";
  reason?: string;
}

const holdsModule = async (bytes: Uint8Array) => (await listModules(bytes).catch(() => [])).length > 0;

async function verdictOnFailure(bytes: Uint8Array, { reason, code, line }: RelayScopeError): Promise<Verdict> {
  if (reason.startsWith("this file holds tensors")) return { is: "tensors" };
  if (reason.startsWith("this file is ")) return { is: "foreign", reason };
  if (reason.startsWith("this is binary data")) return { is: "binary" };
  if (line) return { is: (await holdsModule(bytes)) ? "model" : "faulty text" };
  if (code === "syntax") return { is: "language", reason };
  return listExternalData(bytes).then(
    () => ({ is: "model" }),
    () => ({ is: "damaged ONNX", reason }),
  );
}

async function verdictOn(bytes: Uint8Array): Promise<Verdict> {
  const text = textOf(bytes);
  // A number by itself is a Relay program too.
  if (text !== undefined && (endsAsNumbers(text) || isPrinted(text))) return { is: "tensors" };
  try {
    const model = await load(bytes);
    const hasNodes = model.nodes.length > 0;
    model.dispose();
    return { is: hasNodes || text === undefined || (await holdsModule(bytes)) ? "model" : "faulty text" };
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    return verdictOnFailure(bytes, error);
  }
}

const unknownText = "it holds no Relay, and is not a table of numbers";
const unknownBinary =
  "it is not an ONNX model, a file of tensors or an image; raw data needs the ending .bin or .raw, and external data its model";

export async function identify({ name, contents, wasmUrl }: KindRequest): Promise<FileKind> {
  if (contents.size === 0) return { kind: "other", reason: "the file is empty" };
  await init({ wasmUrl });
  const head = await readBlob(contents.slice(0, headSize), name);
  // An archive's list of entries is at its end.
  const isZip = String.fromCharCode(...head.subarray(0, 4)) === "PK\x03\x04";
  const isOnnxName = /\.onnx$/i.test(name);
  let { is, reason } = await verdictOn(head);
  const isSettled =
    textOf(head) === undefined &&
    !isZip &&
    (is === "tensors" || is === "foreign" || is === (isOnnxName ? "damaged ONNX" : "binary"));
  if (contents.size > headSize && !isSettled) ({ is, reason } = await verdictOn(await readBlob(contents, name)));

  // A file that its name calls a model opens even if it is broken, so that its error is shown at its place.
  if (is === "model" || (is === "damaged ONNX" && isOnnxName) || (is === "faulty text" && /\.relay$/i.test(name)))
    return { kind: "model" };
  // Raw data may begin like anything, and the reader of a table says where its fault is.
  if (is === "tensors" || (isRawName(name) && !isZip) || (is === "faulty text" && /\.(csv|tsv|dat|json)$/i.test(name)))
    return { kind: "tensors" };
  return { kind: "other", reason: reason ?? (is === "binary" ? unknownBinary : unknownText) };
}
