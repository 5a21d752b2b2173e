// Reads what an author has written on and in the element. What is wrong is an error that names the attribute.

import type { SceneStage, SceneView } from "relayscope";
import { sourceStage } from "../logic/scenes.js";
import { drawerTabs } from "../views/drawer.js";

const viewNames = ["digit", "inputs", "source", "graph", "tensor", "kernel", ...drawerTabs.map(({ key }) => key)];

export const wordsOf = (text: string | null): string[] => text?.split(/\s+/).filter(Boolean) ?? [];

export function readViews(text: string | null): string[] {
  const words = wordsOf(text?.replaceAll(",", " ") ?? null);
  const unknown = words.find((word) => !viewNames.includes(word));
  if (unknown) throw new Error(`There is no view "${unknown}". Choose from ${viewNames.join(", ")}.`);
  return words.length > 0 ? [...new Set(words)] : ["source", "tensor"];
}

export const wantsDigit = (views: string | null): boolean => /\bdigit\b/.test(views ?? "");

export function readSeed(text: string | null): number {
  const seed = Number(text ?? 0);
  if (!Number.isSafeInteger(seed)) throw new Error(`The seed must be a whole number, but is "${text}".`);
  return seed;
}

/** A pass's name, for the first stage of that name at level 3, or the whole of a stage as JSON. */
export function readStage(text: string | null): SceneStage | undefined {
  if (!text?.trim()) return undefined;
  const given = text.includes("{") ? readObject("stage", text) : { pass: text.trim() };
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(sourceStage, key));
  if (unknown !== undefined)
    throw new Error(`A stage has ${Object.keys(sourceStage).join(", ")}, but no "${unknown}".`);
  const stage = { ...sourceStage, ...given };
  if (!Array.isArray(stage.disable)) throw new Error('A stage\'s "disable" must be a list of passes.');
  return stage;
}

export function readObject(attribute: string, text: string | null): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text?.trim() || "{}");
  } catch (error) {
    throw new Error(`The attribute "${attribute}" is not JSON: ${(error as Error).message}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new Error(`The attribute "${attribute}" must be a JSON object, such as {"name": …}.`);
  return value as Record<string, unknown>;
}

function readRecord(attribute: string, text: string | null, types: string[]): Record<string, unknown> {
  const record = readObject(attribute, text);
  const wrong = Object.keys(record).find((key) => !types.includes(typeof record[key]));
  if (wrong !== undefined)
    throw new Error(`In the attribute "${attribute}", "${wrong}" must be a ${types.join(" or ")}.`);
  return record;
}

export const readRename = (text: string | null) => readRecord("rename", text, ["string"]) as Record<string, string>;

export const readSettings = (text: string | null) =>
  readRecord("settings", text, ["string", "number", "boolean"]) as SceneView;

/** Without the blank lines around it, or the indentation that it has from the HTML. */
function dedent(text: string): string {
  const lines = text.replace(/\r\n?/g, "\n").trimEnd().split("\n");
  const indentOf = (line: string) => line.search(/\S/);
  // Text that begins on the tag's own line has none of the indentation of the rest.
  const margin = lines
    .slice(1)
    .reduce((least, line) => (line.trim() ? Math.min(least, indentOf(line)) : least), Infinity);
  return lines
    .map((line, i) => (i === 0 ? line : line.slice(margin)))
    .join("\n")
    .trimStart();
}

/** Editors of web pages put in a line break or a paragraph where the author began a line. */
function textOf(node: Node): string {
  if (node instanceof Text) return node.data;
  const inner = [...node.childNodes].map(textOf).join("");
  const isEnded = node.nextSibling instanceof Text && node.nextSibling.data.startsWith("\n");
  return /^(BR|P|DIV)$/.test(node.nodeName) && !isEnded ? `${inner}\n` : inner;
}

/** A script or a `pre` holds the text if there is one, so that the rest can be for readers without JavaScript. */
export function inlineText(element: Element): string {
  return dedent(textOf(element.querySelector("script, pre") ?? element));
}
