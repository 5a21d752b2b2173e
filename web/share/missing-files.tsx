// Asks for the files that a scene names and the page does not have.
import { filesOf, type SceneFile } from "relayscope";
import { deskOf } from "../arrivals/desk.js";
import { arrivalOf } from "../logic/files.js";
import { countOf } from "../logic/numbers.js";
import { Button, LinkButton } from "../ui/buttons.js";
import { FileButton } from "../ui/file-button.js";
import type { ViewProps } from "../ui/props.js";

/** A link may name any number; the rest are asked for as these arrive. */
const mostFilesShown = 8;

export function MissingFiles({ store }: ViewProps) {
  const setback = deskOf(store).setback.value;
  const shown = store.missingFiles.value.filter(
    ({ sha256 }, index) => index < mostFilesShown || sha256 === setback?.sha256,
  );
  return (
    <>
      {shown.map((file) => (
        <MissingFile key={`${file.sha256} ${file.name}`} store={store} file={file} />
      ))}
    </>
  );
}

function MissingFile({ store, file }: ViewProps & { file: SceneFile }) {
  const desk = deskOf(store);
  const latest = desk.setback.value;
  const { message, instead } = latest?.sha256 === file.sha256 && latest.opening === store.openings.value ? latest : {};
  const isFetching = desk.jobs.all.value.some(({ awaited }) => awaited === file.sha256);
  const target =
    store.scene.value.reference && filesOf(store.scene.value.reference).includes(file) ? "reference" : "page";
  const url = file.url !== undefined && URL.canParse(file.url, location.href) && new URL(file.url, location.href);
  const source = url && /^https?:$/.test(url.protocol) ? url : undefined;
  return (
    <div class="row shared-row" data-status="missing-file">
      <p>
        This run needs <strong>{file.name}</strong> ({countOf(file.size, "byte")}, SHA-256{" "}
        <code title={file.sha256}>{file.sha256.slice(0, 12)}…</code>).
        {source && source.origin !== location.origin && (
          <>
            {" "}
            It is said to be at <code>{source.href}</code>, which is another site.
          </>
        )}
        {message !== undefined && (
          <span class="failure" role="alert">
            {" "}
            {message}
          </span>
        )}
      </p>
      <span class="shared-actions">
        {instead && (
          <LinkButton title="Leaves this run for the files that you gave" onClick={() => desk.answer(instead)}>
            Open it anyway
          </LinkButton>
        )}
        {source && (
          <Button disabled={isFetching} onClick={() => desk.fetchMissing(file)}>
            Fetch from {source.host}
          </Button>
        )}
        <FileButton onPick={(picked) => desk.receive(picked.map(arrivalOf), target, file)}>Choose file…</FileButton>
      </span>
    </div>
  );
}
