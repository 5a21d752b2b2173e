// Opens a model and its data from their addresses.
import { useRef } from "preact/hooks";
import { isLink } from "relayscope";
import { deskOf } from "../arrivals/desk.js";
import { openPasted } from "../share/opening.js";
import { Button } from "../ui/buttons.js";
import type { ViewProps } from "../ui/props.js";

export function UrlButton({ store }: ViewProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const submit = (form: HTMLFormElement) => {
    const urls = String(new FormData(form).get("urls")).split(/\s+/).filter(Boolean);
    if (isLink(urls.join(""))) void store.attempt(() => openPasted(store, urls.join("")));
    else if (urls.length > 0) void deskOf(store).fetchUrls(urls);
  };
  return (
    <>
      <Button onClick={() => dialog.current?.showModal()}>From URLs…</Button>
      <dialog ref={dialog} class="dialog" aria-label="Open from URLs">
        <form method="dialog" onSubmit={(event) => submit(event.currentTarget)}>
          <label class="stacked">
            URLs of a model and its data, one a line
            <textarea name="urls" rows={4} required spellcheck={false} placeholder="https://example.com/model.onnx" />
          </label>
          <div class="actions">
            <Button onClick={() => dialog.current?.close()}>Close</Button>
            <button type="submit" class="button primary">
              Fetch
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
