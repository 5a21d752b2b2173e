// Opens files dropped anywhere on the page.
import { useLayoutEffect, useState } from "preact/hooks";
import { arrivalOf, isImage, openFiles } from "../logic/files.js";
import type { Store } from "../logic/store.js";
import type { ViewProps } from "./app.js";

export function openPicked(store: Store, files: File[]): void {
  void store.attempt(async () => {
    await openFiles(store, files.filter((file) => !isImage(file)).map(arrivalOf));
    const image = files.find(isImage);
    if (image) store.inputRequest.value = { image };
  });
}

export function DropZone({ store }: ViewProps) {
  const [isDragging, setDragging] = useState(false);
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
    onFiles("dragover", () => setDragging(true));
    onFiles("dragleave", (event) => setDragging(event.relatedTarget !== null));
    onFiles("drop", (event) => {
      setDragging(false);
      openPicked(store, [...(event.dataTransfer?.files ?? [])]);
    });
    return () => controller.abort();
  }, [store]);
  return isDragging ? <div class="drop-hint">Drop a model, parameters, inputs or an image</div> : null;
}
