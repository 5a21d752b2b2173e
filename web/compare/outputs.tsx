// How each of the model's outputs fared.
import type { ComparisonResult } from "../protocol.js";
import { LinkButton } from "../ui/buttons.js";
import { useFirstRows } from "../ui/first-rows.js";
import { type Picking, snrText, VerdictText } from "./rows.js";

const AT_FIRST = 3;

/** A decoder has dozens, so those that differ come first. */
export function Outputs({ result, onPick }: Pick<Picking, "onPick"> & { result: ComparisonResult }) {
  const compared = result.outputs
    .toSorted((a, b) => Number(a.ok) - Number(b.ok))
    .map((row) => (
      <li key={row.tensor}>
        <LinkButton onClick={() => onPick(row)}>{row.tensor}</LinkButton> <VerdictText row={row} />
        {row.size > 0 && Number.isFinite(row.snr) && `, ${snrText(row.snr)}`}
      </li>
    ));
  const missing = result.missingOutputs.map((name) => (
    <li key={name}>
      <code>{name}</code> not in the reference
    </li>
  ));
  const { shown, more } = useFirstRows([...compared, ...missing], AT_FIRST);
  if (shown.length === 0) return null;
  return (
    <div class="compare-outputs">
      <h3>Outputs</h3>
      <ul aria-label="Outputs">{shown}</ul>
      {more}
    </div>
  );
}
