// A reproducer as text, as files and as a link.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { encodeLink, encodePage, linkWarnings, listContents, type Scene } from "relayscope";
import type { JobControls } from "../logic/engine.js";
import { sentence } from "../logic/words.js";
import { Contents } from "../share/contents.js";
import { Export, LinkField } from "../share/dialog.js";
import { linkBase, readTemplate } from "../share/host.js";
import { Button } from "../ui/buttons.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { saveFile } from "../ui/save-file.js";
import { useJob } from "./job.js";
import { ReproducerOpener, type ReproducerRequest } from "./reproduce.js";

export function WithReproducers({ store, children }: ViewProps & { children: ComponentChildren }) {
  const [request, setRequest] = useState<ReproducerRequest>();
  return (
    <ReproducerOpener.Provider value={setRequest}>
      {children}
      {request && <ReproducerDialog store={store} request={request} onClose={() => setRequest(undefined)} />}
    </ReproducerOpener.Provider>
  );
}

type Props = ViewProps & { request: ReproducerRequest };

function ReproducerDialog({ store, request, onClose }: Props & { onClose(): void }) {
  const { dialog, close } = useModal();
  const { outcome, progress } = useJob(request.cut, [request]);
  const { value: cut, error } = outcome;
  return (
    <dialog ref={dialog} class="dialog share" aria-label="Reproducer" onClose={onClose}>
      <h2>The smallest program that shows {request.name}</h2>
      <Failure message={error} />
      {progress && <progress aria-label="Progress of the cut" value={progress.done} max={progress.total} />}
      {cut && (
        <>
          <textarea
            class="reproducer-text"
            aria-label="Its text"
            readOnly
            rows={8}
            wrap="off"
            value={String(cut.scene.model)}
          />
          <div class="reproducer-files">
            {Object.entries(cut.files).map(([name, bytes]) => (
              <Button key={name} aria-label={`Download ${name}`} onClick={() => saveFile(bytes, name)}>
                ↓ {name}
              </Button>
            ))}
          </div>
          <TestFolder store={store} request={request} />
          <Sharing scene={cut.scene} />
        </>
      )}
      <CloseButton onClick={close} />
    </dialog>
  );
}

/** It is written only when asked for, since a reproducer may have an operator that ONNX lacks. */
function TestFolder({ store, request }: Props) {
  const [presses, setPresses] = useState(0);
  const save = async (controls: JobControls) => {
    const cut = await request.cut(controls, "onnx-test");
    if (!cut) throw new Error("It was cancelled.");
    const files = Object.entries(cut.files).map(([path, bytes]) => [`reproducer/${path}`, bytes]);
    saveFile(await store.engine.call("zip", Object.fromEntries(files)), "reproducer.zip");
    return true;
  };
  const { value, error } = useJob((controls) => (presses > 0 ? save(controls) : undefined), [presses]).outcome;
  const isWorking = presses > 0 && value === undefined && error === undefined;
  return (
    <>
      <div class="share-row">
        <p>A .zip file in the layout of ONNX's tests, with a Python script that runs it on onnxruntime.</p>
        <Button onClick={() => isWorking || setPresses(presses + 1)}>
          {isWorking ? "Writing…" : "ONNX test folder"}
        </Button>
      </div>
      <Failure message={error} />
    </>
  );
}

function Sharing({ scene }: { scene: Scene }) {
  const { value: url, error } = useOutcome(() => encodeLink(scene, { base: linkBase }), [scene]);
  const warnings = url ? linkWarnings(url) : [];
  // A reproducer is cut down to what it uses, and its files all have their bytes.
  const readNothing = async () => new Uint8Array();
  return (
    <>
      <LinkField url={url} placeholder="" />
      <Failure message={error} />
      {warnings.length > 0 && <p class="share-caution">{warnings.map(sentence).join(" ")}</p>}
      <Contents link={url === undefined ? undefined : listContents(scene, "link")} page={listContents(scene, "page")} />
      <Export make={async () => encodePage(await readTemplate(), scene, readNothing)} />
    </>
  );
}
