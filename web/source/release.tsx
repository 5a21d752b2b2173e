// The choice of the TVM that printed a text, for calls that releases read differently.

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
    <span class="release-buttons">
      Printed by
      {[...spans].map(([tvm, label]) => (
        <button type="button" class="button" key={tvm} onClick={() => choose(tvm)}>
          {label}
        </button>
      ))}
    </span>
  );
}

/** Shows the choice that was made, and lets it be changed or taken back. */
export function ReleaseMenu({ tvm, choose }: ReleaseProps & { tvm: string | undefined }) {
  if (tvm === undefined) return null;
  const own = spans.get(tvm) ?? (tvm === "guess" ? "TVM as guessed" : `TVM ${tvm}`);
  return (
    <select
      class="button"
      aria-label="Printed by"
      value={tvm}
      onChange={(event) => choose(event.currentTarget.value || undefined)}
    >
      {[...new Map([...spans, [tvm, own], ["", "TVM not given"]])].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}
