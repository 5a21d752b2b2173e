// Tells what a file is, by what the library makes of it as a model.
import { init, listExternalData, listModules, load, RelayScopeError } from "relayscope";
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

/** The library looks hard for a program in any text, which is slow in a large one and finds scraps in noise. */
const relaySign = /\bdef\s+@\w|\bfn\s*\(%|\bfree_var\s|%\d+ = [a-z][\w.]*\(|Tensor\\?\[\(/;

/** The signs are ASCII, so the encoding does not matter once UTF-16's zeros are gone. */
const showsRelay = (bytes: Uint8Array) => relaySign.test(new TextDecoder().decode(bytes).replaceAll("\0", ""));

const holdsModule = async (bytes: Uint8Array) =>
  showsRelay(bytes) && (await listModules(bytes).catch(() => [])).length > 0;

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

function holdsNumbers(bytes: Uint8Array): boolean {
  const text = textOf(bytes);
  return text !== undefined && endsAsNumbers(text);
}

async function verdictOn(bytes: Uint8Array): Promise<Verdict> {
  try {
    const model = await load(bytes);
    const hasNodes = model.nodes.length > 0;
    model.dispose();
    return { is: hasNodes || textOf(bytes) === undefined || (await holdsModule(bytes)) ? "model" : "faulty text" };
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    return verdictOnFailure(bytes, error);
  }
}

const unknownText = "it holds no Relay, and is not a table of numbers";
const unknownBinary =
  "it is not an ONNX model, a file of tensors or an image; raw data needs the ending .bin or .raw, and external data its model";

/** The list of an archive's entries is at its end. */
const isZip = (head: Uint8Array) => String.fromCharCode(...head.subarray(0, 4)) === "PK\x03\x04";

const isOnnxName = (name: string) => /\.onnx$/i.test(name);

/** Reads and parses no more of the file than it must. */
async function verdictOnFile(name: string, contents: Blob, head: Uint8Array): Promise<Verdict> {
  // A number by itself is a Relay program too.
  if (contents.size <= headSize) return holdsNumbers(head) ? { is: "tensors" } : verdictOn(head);
  const first = await verdictOn(head);
  const isText = ["language", "faulty text"].includes(first.is) || textOf(head) !== undefined;
  const certain = ["tensors", "foreign", isOnnxName(name) ? "damaged ONNX" : "binary"];
  if (!isText && !isZip(head) && certain.includes(first.is)) return first;
  const bytes = await readBlob(contents, name);
  if (isText && holdsNumbers(bytes)) return { is: "tensors" };
  return isText && !showsRelay(bytes) ? first : verdictOn(bytes);
}

export async function identify({ name, contents, wasmUrl }: KindRequest): Promise<FileKind> {
  if (contents.size === 0) return { kind: "other", reason: "the file is empty" };
  await init({ wasmUrl });
  const head = await readBlob(contents.slice(0, headSize), name);
  const { is, reason } = await verdictOnFile(name, contents, head);
  // A file that its name calls a model opens even if it is broken, so that its error is shown at its place.
  if (is === "model" || (is === "damaged ONNX" && isOnnxName(name)) || (is === "faulty text" && /\.relay$/i.test(name)))
    return { kind: "model" };
  // Raw data may begin like anything, and the reader of a table says where its fault is.
  if (
    is === "tensors" ||
    (isRawName(name) && !isZip(head)) ||
    (is === "faulty text" && /\.(csv|tsv|dat|json)$/i.test(name))
  )
    return { kind: "tensors" };
  return {
    kind: "other",
    reason: reason ?? (is === "binary" ? unknownBinary : unknownText),
    isForeign: is === "foreign",
  };
}
