// What can be done with a tensor: stop there, change it, or save it.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Tensor } from "relayscope";
import { messageOf } from "../../common/basics.js";
import { parseTensor } from "../inputs/tensors.js";
import { tensorEndings } from "../logic/files.js";
import type { TensorPanelProps } from "../panels.js";
import { Button } from "../ui/buttons.js";
import { FileButton } from "../ui/file-button.js";
import { saveFile } from "../ui/save-file.js";
import { type Axis, coordinateOn, isChannel, plainAxes } from "./logic/axes.js";
import { type Download, fileNameOf, shownFile, wholeFile } from "./logic/downloads.js";
import type { Reading } from "./logic/reading.js";
import type { Settings } from "./logic/settings.js";
import type { Subject, Version } from "./logic/subject.js";

const wholeLabels: Record<Version, string> = {
  stored: "Download all",
  real: "Download all as stored",
  original: "Download all originals",
  difference: "Download all differences",
};

const typeText = ({ dtype, shape }: Pick<Tensor, "dtype" | "shape">) => `${dtype} (${shape.join(", ")})`;

/** An edit zeroes a place on one stored axis, which in a blocked layout is a whole block of channels. */
function zeroing(tensor: Tensor, along: Axis, cursor: number) {
  const [{ axis, extent }] = along.parts;
  const index = coordinateOn(plainAxes(tensor.shape)[axis], cursor);
  const block = along.extent / extent;
  const channels = block > 1 ? `channels ${index * block}–${(index + 1) * block - 1}` : `channel ${index}`;
  const slice = `[${tensor.shape.map((_, i) => (i === axis ? index : ":")).join(", ")}]`;
  return { axis, index, label: `Zero ${isChannel(along) ? channels : slice}` };
}

interface ActionsProps extends Pick<TensorPanelProps, "reader" | "onEdit" | "onRunTo" | "showsNodes"> {
  reading: Reading;
  subject: Subject | undefined;
  settings: Settings;
  /** The axis to zero a place on. */
  along?: Axis;
  cursor?: number;
}

export function Actions({
  reader,
  onEdit,
  onRunTo,
  showsNodes,
  reading,
  subject,
  settings,
  along,
  cursor = 0,
}: ActionsProps) {
  const { item } = reading;
  const [isReplacing, setReplacing] = useState(false);
  const [problem, setProblem] = useState("");
  const [warnings, setWarnings] = useState<string[]>([]);
  // A file takes a while to read, and by then the panel may show another model.
  const isShown = useRef(true);
  useEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );
  const attempt = (action: () => Promise<void>) => {
    setProblem("");
    action().catch((error) => setProblem(messageOf(error)));
  };
  const editable = subject?.paths.length === 0 && subject.stored.data.length > 0 ? subject.stored : undefined;
  const zero = editable && along && along.extent > 1 && zeroing(editable, along, cursor);
  const replace = (make: (old: Tensor) => Promise<{ tensor: Tensor; warnings: string[] }>) =>
    attempt(async () => {
      if (!editable) return;
      const next = await make(editable);
      if (!isShown.current) return;
      onEdit({ kind: "replace", node: item.name, tensor: next.tensor });
      setWarnings(next.warnings);
      setReplacing(false);
    });
  const readFile = async (file: File, { dtype, shape }: Tensor) => {
    const { tensor, warnings } = await reader.parse(file, item.name, { dtype, shape }).catch((error) => {
      throw new Error(`${file.name} is not used: ${messageOf(error)}`);
    });
    const [found, wanted] = [tensor, { dtype, shape }].map(typeText);
    if (found !== wanted) throw new Error(`The file holds ${found}, but ${item.name} is ${wanted}.`);
    return { tensor, warnings: warnings.map((warning) => `${file.name}: ${warning}`) };
  };
  const download = (label: string, title: string, make: () => Promise<Download>) => {
    const save = () => attempt(() => make().then(({ bytes, name }) => saveFile(bytes, name)));
    return (
      <Button title={title} onClick={save}>
        {label}
      </Button>
    );
  };
  const button = (label: string, onClick: () => void, expanded?: boolean) => (
    <Button aria-expanded={expanded} onClick={onClick}>
      {label}
    </Button>
  );
  return (
    <div class="tensor-actions">
      <div class="tensor-row">
        {item.role === "node" && button("Run to here", () => onRunTo(item.name))}
        {zero &&
          button(zero.label, () => onEdit({ kind: "zero", node: item.name, axis: zero.axis, index: zero.index }))}
        {editable && button("Replace…", () => setReplacing(!isReplacing), isReplacing)}
        {subject && (
          <span class="tensor-downloads">
            {download("Download", `The tensor on show, as ${fileNameOf(item.name, subject)}`, () =>
              shownFile(reader, reading, settings),
            )}
            {download(
              wholeLabels[subject.version],
              `Every input and ${showsNodes ? "node" : "layer's output"}, and of a loop its last step, as .npz`,
              () => wholeFile(reader, subject.version, showsNodes),
            )}
          </span>
        )}
      </div>
      {isReplacing && editable && (
        <Replacement
          onNumber={(text) =>
            replace(async (old) => ({ tensor: parseTensor(text, old.dtype, old.shape), warnings: [] }))
          }
          onFile={(file) => replace((old) => readFile(file, old))}
        />
      )}
      {subject?.versions.includes("original") &&
        warnings.map((warning) => (
          <p key={warning} class="tensor-warning" role="status">
            {warning}
          </p>
        ))}
      {problem && (
        <p class="failure" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}

function Replacement({ onNumber, onFile }: { onNumber(text: string): void; onFile(file: File): void }) {
  const [text, setText] = useState("0");
  return (
    <div class="tensor-row">
      <label class="menu">
        Every element
        <input
          size={8}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && onNumber(text)}
        />
      </label>
      <Button onClick={() => onNumber(text)}>Fill</Button>
      <FileButton accept={tensorEndings} onPick={([file]) => onFile(file)}>
        From a .npy file or table
      </FileButton>
    </div>
  );
}
