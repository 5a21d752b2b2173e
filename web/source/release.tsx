// The choice of the TVM that printed a text, for calls that releases read differently.

import { Button } from "../ui/buttons.js";
import { Select } from "../ui/choices.js";

interface ReleaseProps {
  choose(tvm: string | undefined): void;
}

/** One release for each span within which nothing changed its meaning. */
const spans = new Map([
  ["0.6", "TVM 0.6"],
  ["0.7", "TVM 0.7"],
  ["0.11", "TVM 0.8 to 0.11"],
  ["0.19", "TVM 0.12 or later"],
]);

/** Nothing, unless the message asks for the release. */
export function ReleaseButtons({ message, choose }: ReleaseProps & { message: string }) {
  if (!message.includes("(--tvm RELEASE)")) return null;
  return (
    <span class="row release-buttons">
      Printed by
      {[...spans].map(([tvm, label]) => (
        <Button key={tvm} onClick={() => choose(tvm)}>
          {label}
        </Button>
      ))}
    </span>
  );
}

/** Shows the choice that was made, and lets it be changed or taken back. */
export function ReleaseMenu({ tvm, choose }: ReleaseProps & { tvm: string | undefined }) {
  if (tvm === undefined) return null;
  const own = spans.get(tvm) ?? (tvm === "guess" ? "TVM as guessed" : `TVM ${tvm}`);
  const options = [...new Map([...spans, [tvm, own], ["", "TVM not given"]])];
  return (
    <Select
      class="button"
      label="Printed by"
      options={options}
      value={tvm}
      onChange={(to) => choose(to || undefined)}
    />
  );
}
