// What workspaces and their steps are called.
import type { Scene } from "relayscope";
import { listSome } from "../../common/basics.js";
import { isBlank } from "../logic/scenes.js";
import { changedSpan } from "../logic/spans.js";
import { diff } from "./patch.js";

type Parts = Omit<Scene, "view" | "selection">;

const listOf = (names: string[]) => listSome([...new Set(names)], 3);

/** Says what came or, if nothing did, what went. */
function cameOrWent<T>(before: T[], after: T[], nameOf: (one: T) => string, verbs: [string, string]): string {
  const only = (these: T[], others: Set<T>) => listOf(these.filter((one) => !others.has(one)).map(nameOf));
  const [came, went] = [only(after, new Set(before)), only(before, new Set(after))];
  return came ? `${verbs[0]} ${came}` : went && `${verbs[1]} ${went}`;
}

function describeText(before: string, after: string): string {
  const line = after.slice(0, changedSpan(before, after).start).split("\n").length;
  return after.trim() === "" ? "Cleared the text" : `Edited line ${line}`;
}

function describeValues(before: Parts, after: Parts): string {
  const changedKeys = <T>(from: Record<string, T>, to: Record<string, T>) =>
    listOf(Object.keys(to).filter((key) => from[key] !== to[key]));
  const [set, mapped] = [changedKeys(before.inputs, after.inputs), changedKeys(before.rename, after.rename)];
  const [unset, unmapped] = [changedKeys(after.inputs, before.inputs), changedKeys(after.rename, before.rename)];
  return (
    (set && `Set ${set}`) ||
    (mapped && `Mapped ${mapped}`) ||
    cameOrWent(before.files, after.files, ({ name }) => name, ["Added", "Removed"]) ||
    (unset && `Removed the values of ${unset}`) ||
    (unmapped && `Removed the mapping of ${unmapped}`)
  );
}

/** One action may change several parts of a scene. This names the one that the others follow from. */
export function describeChange(before: Parts, after: Parts, labelOf = (name: string) => name): string {
  const changed = (key: keyof Parts) => diff(before[key], after[key]) !== undefined;
  const { stage } = after;
  if (changed("model")) return describeText(String(before.model), String(after.model));
  if (changed("module")) return "Chose another module";
  if (changed("tvm")) return "Chose the release of TVM";
  if (changed("stage")) return stage ? `Went to ${stage.pass} at level ${stage.optLevel}` : "Went to the source";
  if (changed("seed")) return `Set the seed to ${after.seed}`;
  if (changed("note")) return "Edited the note";
  return (
    describeValues(before, after) ||
    cameOrWent(before.edits, after.edits, ({ node }) => labelOf(node), ["Edited", "Removed the edit of"]) ||
    cameOrWent(before.until, after.until, labelOf, ["Ran to", "Ran on past"]) ||
    cameOrWent(before.generate ?? [], after.generate ?? [], (name) => name, ["Generated", "Stopped generating"]) ||
    (changed("waiting") ? "Changed a waiting edit" : "") ||
    (changed("reference") ? `${after.reference ? "Changed" : "Removed"} the reference` : "Changed the run")
  );
}

export function nameFor(scene: Scene, shared: boolean): string {
  const file = typeof scene.model === "object" ? scene.model.name : undefined;
  if (shared) return file ? `Shared ${file}` : "Shared run";
  return String(file ?? scene.view.example ?? (isBlank(scene) ? "Blank page" : "Relay text"));
}

export function freeName(name: string, others: { name: string }[]): string {
  const taken = new Set(others.map((other) => other.name));
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name} ${number}`;
  return free;
}

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const timeText = (time: number): string => timeFormat.format(time);
