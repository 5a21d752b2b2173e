// The Share button and its dialog: a link, an exported file, and a way to open others' links.

import { useRef, useState } from "preact/hooks";
import { countOf } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useOutcome, useTask } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { saveFile } from "../ui/save-file.js";
import { linkBase, readTemplate } from "./host.js";
import { openPasted } from "./opening.js";
import { type Link, makeLink, makePage, sceneToShare } from "./outgoing.js";

export function ShareButton({ store }: ViewProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="button primary" onClick={() => setOpen(true)}>
        Share
      </button>
      {isOpen && <ShareDialog store={store} onClose={() => setOpen(false)} />}
    </>
  );
}

function ShareDialog({ store, onClose }: ViewProps & { onClose(): void }) {
  const { dialog, close } = useModal();
  return (
    <dialog ref={dialog} class="dialog share" aria-label="Share this run" onClose={onClose}>
      <h2>Share this run</h2>
      <Outgoing store={store} />
      <Incoming store={store} onOpened={close} />
      <CloseButton onClick={close} />
    </dialog>
  );
}

function Outgoing({ store }: ViewProps) {
  const [note, setNote] = useState(store.scene.value.note ?? "");
  const [carriesFiles, setCarriesFiles] = useState(true);
  const busy = store.runs.busy.value;
  const prepared = useOutcome(
    () => (busy ? undefined : sceneToShare(store)),
    [busy, store.scene.value, store.runs.latest.value],
  );
  const scene = prepared.value && { ...prepared.value, note };
  const { value: link, error = prepared.error } = useOutcome(
    () => scene && makeLink(store, scene, linkBase, carriesFiles),
    [prepared.value, note, carriesFiles],
  );
  // The remarks hold still as the note is typed, but only a current link can be copied.
  const described = useRef(link);
  described.current = error ? undefined : (link ?? described.current);
  return (
    <>
      <label class="stacked">
        Note for the reader
        <textarea rows={2} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
      </label>
      <LinkField url={link?.url} placeholder={busy ? "Waiting for the run to end…" : ""} />
      {described.current?.hasSmallFiles && (
        <label class="share-row">
          <input type="checkbox" checked={carriesFiles} onChange={() => setCarriesFiles(!carriesFiles)} />
          Put small files in the link, not just their names
        </label>
      )}
      {described.current && <Remarks link={described.current} />}
      <Failure message={error} />
      <Export make={scene && (async () => makePage(store, scene, await readTemplate()))} />
    </>
  );
}

export function LinkField({ url, placeholder }: { url: string | undefined; placeholder: string }) {
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<string>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(url ?? "");
      setCopied(url);
    } catch {
      // Without the browser's leave, the link is at least ready for the user's own keys.
      field.current?.focus();
    }
  };
  return (
    <div class="share-row">
      <input
        ref={field}
        class="share-text"
        aria-label="Link"
        readOnly
        value={url ?? ""}
        placeholder={placeholder}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button type="button" class="button primary" aria-live="polite" disabled={!url} onClick={copy}>
        {url && copied === url ? "Copied" : "Copy link"}
      </button>
    </div>
  );
}

function Remarks({ link: { url, nodeCount, warnings, needs } }: { link: Link }) {
  const cautions = [...warnings, ...(needs.length > 0 ? [`the reader will be asked for ${needs.join(", ")}`] : [])];
  return (
    <>
      <p class="label">
        {countOf(url.length, "character")}, with{" "}
        {nodeCount > 0 ? `a fingerprint of ${countOf(nodeCount, "node")}` : "no results to check"}. Nothing is uploaded.
      </p>
      {cautions.length > 0 && (
        <p class="share-caution">{cautions.map(sentence).join(" ")} You can send the file below instead.</p>
      )}
    </>
  );
}

export function Export({ make }: { make: (() => Promise<string>) | undefined }) {
  const { error, isWorking, start } = useTask<boolean>();
  const save = async () => {
    if (make) saveFile(await make(), "relayscope-run.html", "text/html");
    return true;
  };
  return (
    <div class="share-part">
      <div class="share-row">
        <p>One file with the inspector, the model and all its data. It works offline.</p>
        <button type="button" class="button" disabled={!make} onClick={() => isWorking || start(save())}>
          {isWorking ? "Exporting…" : "Export HTML file"}
        </button>
      </div>
      <Failure message={error} />
    </div>
  );
}

function Incoming({ store, onOpened }: ViewProps & { onOpened(): void }) {
  const [error, setError] = useState<string>();
  const submit = (form: HTMLFormElement) =>
    openPasted(store, String(new FormData(form).get("link"))).then(onOpened, ({ message }) => setError(message));
  return (
    <form
      class="share-part"
      onSubmit={(event) => {
        event.preventDefault();
        void submit(event.currentTarget);
      }}
    >
      <div class="share-row">
        <input
          class="share-text"
          name="link"
          aria-label="Paste a link from any copy of the inspector"
          placeholder="Paste a link from any copy of the inspector"
          autocomplete="off"
          required
        />
        <button type="submit" class="button">
          Open link
        </button>
      </div>
      <Failure message={error} />
    </form>
  );
}
