// Opens files dropped anywhere on the page.
import { useLayoutEffect, useState } from "preact/hooks";
import { deskOf } from "../arrivals/desk.js";
import { arrivalOf } from "../logic/files.js";
import { receiveForPrecision } from "../precision/arrivals.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";
import { arrivalsIn } from "./dropped.js";

const HINTS = {
  page: "Drop a model, parameters, inputs or an image",
  reference: "Drop it to compare with it",
  precision: "Drop inputs to analyse, or a converted model",
};

export function OpenButton({ store }: ViewProps) {
  return (
    <FileButton
      multiple
      title="A model such as Relay text or ONNX, .params, .npz, .safetensors, .npy, .csv, .json, .bin, .pb, an image or an exported page"
      onPick={(files) => deskOf(store).receive(files.map(arrivalOf), "page")}
    >
      Open files…
    </FileButton>
  );
}

function targetOf({ target }: DragEvent): keyof typeof HINTS {
  const zone = target instanceof Element ? target.closest("[data-drop]")?.getAttribute("data-drop") : undefined;
  return zone === "reference" || zone === "precision" ? zone : "page";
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
      const [arrivals, zone] = [arrivalsIn(event.dataTransfer as DataTransfer), targetOf(event)];
      void (zone === "precision" ? receiveForPrecision(store, arrivals) : deskOf(store).receive(arrivals, zone));
    });
    return () => controller.abort();
  }, [store]);
  return target ? <div class="drop-hint">{HINTS[target]}</div> : null;
}
