// A reproducer as text, as files and as a link.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { encodeLink, encodePage, linkWarnings, listContents, type Scene } from "relayscope";
import { sentence } from "../logic/words.js";
import { Contents } from "../share/contents.js";
import { Export, LinkField } from "../share/dialog.js";
import { linkBase, readTemplate } from "../share/host.js";
import { Button } from "../ui/buttons.js";
import { CloseButton, Failure, useModal } from "../ui/dialog.js";
import { useOutcome } from "../ui/outcome.js";
import { saveFile } from "../ui/save-file.js";
import { useJob } from "./job.js";
import { ReproducerOpener, type ReproducerRequest } from "./reproduce.js";

export function WithReproducers({ children }: { children: ComponentChildren }) {
  const [request, setRequest] = useState<ReproducerRequest>();
  return (
    <ReproducerOpener.Provider value={setRequest}>
      {children}
      {request && <ReproducerDialog request={request} onClose={() => setRequest(undefined)} />}
    </ReproducerOpener.Provider>
  );
}

function ReproducerDialog({ request, onClose }: { request: ReproducerRequest; onClose(): void }) {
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
          <Sharing scene={cut.scene} />
        </>
      )}
      <CloseButton onClick={close} />
    </dialog>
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
