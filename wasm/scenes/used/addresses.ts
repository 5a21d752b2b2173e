// Takes out of a file's URL whatever may be a key to it.

import type { SceneFile } from "../../api/scene.js";
import { LARGEST_SMALL_FILE } from "../limits.js";
import type { Sifting } from "./sifting.js";

/** Such as `download=true`, without which some hosts send a page in place of the file. No token is this short. */
const SWITCH = /^[a-z_-]{1,16}=(true|false|\d{1,3})$/i;

/** By its text, since a relative URL must stay relative. */
function plainUrl(url: string): string {
  const [, address, query = ""] = /^([^?]*)\??(.*)$/s.exec(url) as RegExpExecArray;
  const switches = query.split("&").filter((pair) => SWITCH.test(pair));
  const plain = address.replace(/^(\s*(?:https?:)?[/\\]{2})[^/\\]*@/i, "$1").replace(/;[^/]*=[^/]*/g, "");
  return switches.length > 0 ? `${plain}?${switches.join("&")}` : plain;
}

/** What is left of the URL may not lead to the file, so a small one goes as itself. */
export function withPlainAddress(file: SceneFile, sifting: Sifting): SceneFile {
  if (file.url === undefined) return file;
  const [requested] = file.url.split("#", 1);
  const url = plainUrl(requested);
  if (url === requested) return { ...file, url };
  sifting.leave(`the query or password in the URL of ${file.name}`, "it may be a secret");
  return { ...file, url: file.size > LARGEST_SMALL_FILE ? url : undefined };
}
