// The Share button and its dialog: a link, an exported file, and a way to open others' links.

import { type Signal, useSignal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { listContents } from "relayscope";
import { countOf } from "../logic/numbers.js";
import { sentence } from "../logic/words.js";
import { Button } from "../ui/buttons.js";
import { Checkbox } from "../ui/choices.js";
import { CopyField } from "../ui/copy-field.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useOutcome, useTask } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { saveFile } from "../ui/save-file.js";
import { Contents, Omissions } from "./contents.js";
import { linkBase, readTemplate } from "./host.js";
import { openPasted } from "./opening.js";
import { type Link, makeLink, makePage, partToShare } from "./outgoing.js";

/** What the user has entered, which outlasts the dialog. The note is in the scene. */
interface Draft {
  pasted: Signal<string>;
  carriesFiles: Signal<boolean>;
}

export function ShareButton({ store }: ViewProps) {
  const [isOpen, setOpen] = useState(false);
  const draft = { pasted: useSignal(""), carriesFiles: useSignal(true) };
  return (
    <>
      <button type="button" class="button primary" onClick={() => setOpen(true)}>
        Share
      </button>
      {isOpen && <ShareDialog store={store} draft={draft} onClose={() => setOpen(false)} />}
    </>
  );
}

function ShareDialog({ store, draft, onClose }: ViewProps & { draft: Draft; onClose(): void }) {
  const { dialog, close } = useModal();
  return (
    <dialog ref={dialog} class="dialog share" aria-label="Share this run" onClose={onClose}>
      <h2>Share this run</h2>
      <Outgoing store={store} carriesFiles={draft.carriesFiles} />
      <Incoming store={store} pasted={draft.pasted} onOpened={close} />
      <CloseButton onClick={close} />
    </dialog>
  );
}

function Outgoing({ store, carriesFiles }: ViewProps & Pick<Draft, "carriesFiles">) {
  const { note = "" } = store.scene.value;
  const busy = store.runs.busy.value || store.comparing.busy.value;
  // Every change to the scene that matters here, but for the note, shows in one of these.
  const { value: used, error: failure } = useOutcome(
    () => (busy ? undefined : partToShare(store)),
    [busy, store.openings.value, store.runs.latest.value, store.runs.problem.value, store.comparing.latest.value],
  );
  const scene = used && { ...used.scene, note };
  const { value: link, error = failure } = useOutcome(
    () => scene && makeLink(store, scene, linkBase, carriesFiles.value),
    [used, note, carriesFiles.value],
  );
  // The remarks hold still as the note is typed, but only a current link can be copied.
  const described = useRef(link);
  described.current = error || !used ? undefined : (link ?? described.current);
  return (
    <>
      <label class="stacked">
        Note for the reader
        <textarea rows={2} value={note} onInput={(event) => store.setNote(event.currentTarget.value)} />
      </label>
      <LinkField url={link?.url} placeholder={busy ? "Waiting for the run to end…" : ""} />
      {described.current?.hasSmallFiles && (
        <Checkbox
          label="Put small files in the link, not just their names"
          isOn={carriesFiles.value}
          onChange={(isOn) => {
            carriesFiles.value = isOn;
          }}
        />
      )}
      {described.current && <Remarks link={described.current} />}
      <Failure message={error} />
      {used && <Contents link={described.current?.contents} page={listContents(used.scene, "page")} />}
      {used && <Omissions leftOut={used.leftOut} warnings={used.warnings} />}
      <Export make={scene && (async () => makePage(store, scene, await readTemplate()))} />
    </>
  );
}

export function LinkField({ url, placeholder }: { url: string | undefined; placeholder: string }) {
  return <CopyField isPrimary label="Link" action="Copy link" text={url} placeholder={placeholder} />;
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
        <p>One file with the inspector, the model and the data that the run uses. It works offline.</p>
        <Button disabled={!make} onClick={() => isWorking || start(save())}>
          {isWorking ? "Exporting…" : "Export HTML file"}
        </Button>
      </div>
      <Failure message={error} />
    </div>
  );
}

function Incoming({ store, pasted, onOpened }: ViewProps & Pick<Draft, "pasted"> & { onOpened(): void }) {
  const [error, setError] = useState<string>();
  const finish = () => {
    pasted.value = "";
    onOpened();
  };
  const submit = () => openPasted(store, pasted.value).then(finish, ({ message }) => setError(message));
  return (
    <form
      class="share-part"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      <div class="share-row">
        <input
          class="share-text"
          value={pasted.value}
          onInput={(event) => {
            pasted.value = event.currentTarget.value;
          }}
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
