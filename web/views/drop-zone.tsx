// Opens files dropped anywhere on the page.
import { useLayoutEffect, useState } from "preact/hooks";
import { isDump, openReference } from "../compare/arrivals.js";
import { type Arrival, arrivalOf, isImage, openFiles } from "../logic/files.js";
import type { Store } from "../logic/store.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";
import { arrivalsIn } from "./dropped.js";

const HINTS = { page: "Drop a model, parameters, inputs or an image", reference: "Drop it to compare with it" };

async function openArrivals(store: Store, arrivals: Arrival[]): Promise<void> {
  // A folder that is not a model's holds another tool's tensors.
  const isFolder = arrivals.some(({ name }) => name.includes("/"));
  if (isDump(arrivals) || (isFolder && !arrivals.some(({ name }) => /\.(onnx|relay)$/i.test(name))))
    return openReference(store, arrivals);
  const files = arrivals.map(({ name, contents }) => ({ name: name.replace(/.*\//, ""), contents }));
  await openFiles(
    store,
    files.filter((file) => !isImage(file)),
  );
  const image = files.find(isImage);
  if (image) store.inputRequest.value = { image: image.contents as File };
}

export function OpenButton({ store }: ViewProps) {
  return (
    <FileButton
      multiple
      title="Relay text, .onnx, .params, .npz, .safetensors, .npy, .csv, .json, .bin, .pb or an image"
      onPick={(files) => store.attempt(() => openArrivals(store, files.map(arrivalOf)))}
    >
      Open files…
    </FileButton>
  );
}

function targetOf({ target }: DragEvent): keyof typeof HINTS {
  return target instanceof Element && target.closest("[data-drop=reference]") ? "reference" : "page";
}

export function DropZone({ store }: ViewProps) {
  const [target, setTarget] = useState<keyof typeof HINTS>();
  useLayoutEffect(() => {
    const controller = new AbortController();
    const onFiles = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation(); // The editor would insert a dropped file at the pointer.
        handle(event);
      };
      addEventListener(type, listener, { signal: controller.signal, capture: true });
    };
    onFiles("dragover", (event) => setTarget(targetOf(event)));
    onFiles("dragleave", (event) => event.relatedTarget === null && setTarget(undefined));
    onFiles("drop", (event) => {
      setTarget(undefined);
      const open = targetOf(event) === "reference" ? openReference : openArrivals;
      void store.attempt(async () => open(store, await arrivalsIn(event.dataTransfer as DataTransfer)));
    });
    return () => controller.abort();
  }, [store]);
  return target ? <div class="drop-hint">{HINTS[target]}</div> : null;
}
