// A scene as bytes: JSON, a zero byte, and then the tensors and files that the JSON points to. See docs/links.md.

import { joinBytes } from "../api/bytes.js";
import type { Fingerprint, Scene, SceneEdit, SceneFile, SceneReference } from "../api/scene.js";
import type { Tensor } from "../api/types.js";

function mapValues<From, To>(record: Record<string, From>, convert: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value)]));
}

function unlessEmpty<Collection extends object>(collection: Collection): Collection | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

/** JSON writes the NaN of a node without finite values as null. */
function packFingerprint({ total, nodes }: Fingerprint) {
  const rows = nodes.map((node) => {
    const counts = node.nans + node.infs > 0 ? [node.nans, node.infs] : [];
    return [node.name, [node.min, node.max, node.mean, node.std, node.projection], ...counts];
  });
  return { total, nodes: rows };
}

export function packScene(scene: Scene): Uint8Array {
  const parts: Uint8Array[] = [];
  let end = 0;
  const attach = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => {
    parts.push(new Uint8Array(buffer, byteOffset, byteLength));
    end += byteLength;
    return [end - byteLength, byteLength];
  };
  const packTensor = ({ dtype, shape, data }: Tensor) => ({ dtype, shape, data: attach(data) });
  const packFile = ({ name, size, sha256, url, bytes, parameter, convert }: SceneFile) => ({
    name,
    url,
    parameter,
    convert,
    ...(bytes ? { data: attach(bytes) } : { size, sha256 }),
  });
  const packEdit = (edit: SceneEdit) =>
    edit.kind === "replace"
      ? { kind: edit.kind, node: edit.node, tensor: packTensor(edit.tensor) }
      : { kind: edit.kind, node: edit.node, axis: edit.axis, index: edit.index };
  const packModel = (model: Scene["model"]) => (typeof model === "string" ? model : packFile(model));
  const packReference = ({
    model,
    tvm,
    files = [],
    rename = {},
    layout,
    rtol,
    atol,
    steps,
    isolate,
  }: SceneReference) => ({
    model: model && packModel(model),
    files: unlessEmpty(files.map(packFile)),
    rename: unlessEmpty(rename),
    ...{ tvm, layout, rtol, atol, steps, isolate },
  });

  const json = JSON.stringify({
    model: packModel(scene.model),
    module: scene.module,
    tvm: scene.tvm,
    files: unlessEmpty((scene.files ?? []).map(packFile)),
    rename: unlessEmpty(scene.rename ?? {}),
    inputs: unlessEmpty(mapValues(scene.inputs ?? {}, packTensor)),
    seed: scene.seed,
    generate: unlessEmpty(scene.generate ?? []),
    fillCompanions: scene.fillCompanions || undefined,
    stage: scene.stage,
    until: unlessEmpty(scene.until ?? []),
    edits: unlessEmpty((scene.edits ?? []).map(packEdit)),
    reference: scene.reference && packReference(scene.reference),
    selection: scene.selection,
    view: unlessEmpty(scene.view ?? {}),
    note: scene.note || undefined,
    fingerprint: scene.fingerprint && packFingerprint(scene.fingerprint),
  });
  return joinBytes([new TextEncoder().encode(`${json}\0`), ...parts]);
}
