// What can be done with a tensor: stop there, change it, or save it.
import { useState } from "preact/hooks";
import type { Tensor } from "relayscope";
import { messageOf } from "../../common/basics.js";
import { parseTensor } from "../inputs/tensors.js";
import { tensorEndings } from "../logic/files.js";
import type { Item, TensorPanelProps } from "../panels.js";
import { FileButton } from "../ui/file-button.js";
import { saveFile } from "../ui/save-file.js";
import { type Axis, coordinateOn, isChannel, plainAxes } from "./logic/axes.js";

const fileStem = (name: string) =>
  name
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[_.]+/, "")
    .slice(0, 100) || "tensor";
const typeText = ({ dtype, shape }: Tensor) => `${dtype} (${shape.join(", ")})`;

/** An edit zeroes a place on one stored axis, which in a blocked layout is a whole block of channels. */
function zeroing(tensor: Tensor, along: Axis, cursor: number) {
  const [{ axis, extent }] = along.parts;
  const index = coordinateOn(plainAxes(tensor.shape)[axis], cursor);
  const block = along.extent / extent;
  const channels = block > 1 ? `channels ${index * block}–${(index + 1) * block - 1}` : `channel ${index}`;
  const slice = `[${tensor.shape.map((_, i) => (i === axis ? index : ":")).join(", ")}]`;
  return { axis, index, label: `Zero ${isChannel(along) ? channels : slice}` };
}

interface ActionsProps extends Pick<TensorPanelProps, "reader" | "onEdit" | "onRunTo"> {
  item: Item;
  /** The field's path, for a tuple. */
  path?: string;
  tensor?: Tensor;
  /** The axis to zero a place on. */
  along?: Axis;
  cursor?: number;
}

export function Actions({ reader, onEdit, onRunTo, item, path = "", tensor, along, cursor = 0 }: ActionsProps) {
  const [isReplacing, setReplacing] = useState(false);
  const [problem, setProblem] = useState("");
  const attempt = (action: () => Promise<void>) => {
    setProblem("");
    action().catch((error) => setProblem(messageOf(error)));
  };
  const editable = path === "" && tensor?.data.length ? tensor : undefined;
  const zero = editable && along && along.extent > 1 && zeroing(editable, along, cursor);
  const replace = (make: (old: Tensor) => Promise<Tensor>) =>
    attempt(async () => {
      if (!editable) return;
      const next = await make(editable);
      if (typeText(next) !== typeText(editable)) {
        throw new Error(`The file holds ${typeText(next)}, but ${item.name} is ${typeText(editable)}.`);
      }
      onEdit({ kind: "replace", node: item.name, tensor: next });
      setReplacing(false);
    });
  const download = (name: string | undefined, fileName: string) =>
    attempt(async () => saveFile(await reader.file(name), fileName));
  const button = (label: string, onClick: () => void, expanded?: boolean) => (
    <button type="button" class="button" aria-expanded={expanded} onClick={onClick}>
      {label}
    </button>
  );
  return (
    <div class="tensor-actions">
      <div class="tensor-row">
        {item.role === "node" && button("Run to here", () => onRunTo(item.name))}
        {zero &&
          button(zero.label, () => onEdit({ kind: "zero", node: item.name, axis: zero.axis, index: zero.index }))}
        {editable && button("Replace…", () => setReplacing(!isReplacing), isReplacing)}
        {tensor && (
          <span class="tensor-downloads">
            {button("Download", () => download(item.name + path, `${fileStem(item.name + path)}.npy`))}
            {button("Download all", () => download(undefined, "tensors.npz"))}
          </span>
        )}
      </div>
      {isReplacing && editable && (
        <Replacement
          onNumber={(text) => replace(async (old) => parseTensor(text, old.dtype, old.shape))}
          onFile={(file) => replace(({ dtype, shape }) => reader.parse(file, item.name, { dtype, shape }))}
        />
      )}
      {problem && (
        <p class="tensor-problem" role="alert">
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
      <button type="button" class="button" onClick={() => onNumber(text)}>
        Fill
      </button>
      <FileButton accept={tensorEndings} onPick={([file]) => onFile(file)}>
        From a .npy file or table
      </FileButton>
    </div>
  );
}
