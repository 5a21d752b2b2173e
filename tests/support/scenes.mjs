// The parts of a scene, as a page or the command would make them.
import { sha256Of } from "relayscope";

export async function sceneFile(name, bytes, more) {
  return { name, bytes, size: bytes.length, sha256: await sha256Of(bytes), ...more };
}

export const plainScene = (model, files = []) => ({
  model,
  files,
  rename: {},
  inputs: {},
  seed: 0,
  until: [],
  edits: [],
  view: {},
});
