// Asks for the files that a scene names and the page does not have.
import type { SceneFile } from "relayscope";
import { countOf } from "../logic/numbers.js";
import { FileButton } from "../ui/file-button.js";
import { useTask } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";

/** A link may name any number; the rest are asked for as these arrive. */
const mostFilesShown = 8;

export function MissingFiles({ store }: ViewProps) {
  return (
    <>
      {" "}
      {store.missingFiles.value.slice(0, mostFilesShown).map((file) => (
        <MissingFile key={`${file.sha256} ${file.name}`} store={store} file={file} />
      ))}
    </>
  );
}

function MissingFile({ store, file }: ViewProps & { file: SceneFile }) {
  const { error, isWorking, start } = useTask<void>();
  const url = file.url !== undefined && URL.canParse(file.url, location.href) && new URL(file.url, location.href);
  const elsewhere = url && /^https?:$/.test(url.protocol) && url.origin !== location.origin ? url : undefined;
  return (
    <div class="shared-row" data-status="missing-file">
      <p>
        This run needs <strong>{file.name}</strong> ({countOf(file.size, "byte")}, SHA-256{" "}
        <code title={file.sha256}>{file.sha256.slice(0, 12)}…</code>).
        {elsewhere && (
          <>
            {" "}
            It is said to be at <code>{elsewhere.href}</code>, which is another site.
          </>
        )}
        {error !== undefined && (
          <span class="failure" role="alert">
            {" "}
            {error}
          </span>
        )}
      </p>
      <span class="shared-actions">
        {elsewhere && (
          <button type="button" class="button" disabled={isWorking} onClick={() => start(store.fetchFile(file))}>
            Fetch from {elsewhere.host}
          </button>
        )}
        <FileButton onPick={([picked]) => picked && start(store.provideFile(file, picked))}>Choose file…</FileButton>
      </span>
    </div>
  );
}
