// The one record of the files that this command has read and written, by which none of them is written over.
import { subscribe } from "node:diagnostics_channel";
import { fstatSync, realpathSync, statSync } from "node:fs";

/** A path, or an open file's descriptor. */
type Place = string | URL | number;

interface Use {
  kind: "read" | "written";
  /** As a message calls the file. */
  name: string;
}

const uses = new Map<string, Use>();

/** The same for every path to one regular file: through links of both kinds, and in another case. */
function identityOf(place: Place): string | undefined {
  try {
    const status = typeof place === "number" ? fstatSync(place, { bigint: true }) : statSync(place, { bigint: true });
    if (!status.isFile()) return undefined;
    // Some network drives do not number their files.
    if (status.ino !== 0n) return `${status.dev}:${status.ino}`;
    return typeof place === "number" ? undefined : realpathSync.native(place);
  } catch {
    return undefined; // Whoever opens it says what is wrong.
  }
}

export function recordUse(place: Place, kind: Use["kind"], name = String(place)): void {
  const identity = identityOf(place);
  if (identity !== undefined && !uses.has(identity)) uses.set(identity, { kind, name });
}

export const useOf = (place: Place): Use | undefined => uses.get(identityOf(place) ?? "");

recordUse(1, "written", "standard output");
// The library opens some files itself: external data, and the files of a reference.
subscribe("relayscope:read", (path) => recordUse(path as Place, "read"));
