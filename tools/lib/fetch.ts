// Fetches a dependency into the cache: from its makers, else from the machine's Debian mirror.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, cacheFolder, remove, sha256 } from "./cache.js";
import { type Archive, type Dependency, type DependencyName, dependencies } from "./dependencies.js";
import { capture, findProgram, firstThatWorks, step, ToolError } from "./process.js";

/** How long a host may stay silent before the next source is tried. */
const patienceSeconds = 15;

/** Fetches dependencies and gives the CMake variables that point at them. */
export async function dependencyVariables(...names: DependencyName[]): Promise<Record<string, string>> {
  const variables: Record<string, string> = {};
  for (const name of names) variables[`RELAYSCOPE_${name.toUpperCase()}_DIR`] = await fetchDependency(name);
  return variables;
}

function fetchDependency(name: DependencyName): Promise<string> {
  const { version, upstream, debian }: Dependency = dependencies[name];
  return cached(`${name}-${version}`, async (folder) => {
    step(`Fetching ${name} ${version}`);
    await firstThatWorks(`Could not fetch ${name} ${version}. Check the network, or put its sources in ${folder}.`, [
      () => ("url" in upstream ? unpack(upstream.url, upstream, folder) : checkOut(upstream, folder)),
      ...debianMirrors().map((mirror) => () => unpack(mirror + debian.path, debian, folder)),
    ]);
  });
}

function debianMirrors(): string[] {
  if (!findProgram("apt-get")) return [];
  const listing = capture("apt-get", ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"]);
  return [...new Set(listing.split("\n"))].filter((uri) => /^https?:.*debian/.test(uri) && !uri.includes("security"));
}

/** Checks out one commit, or one tag, without history. */
export function checkOut({ repository, commit }: { repository: string; commit: string }, folder: string): void {
  const options = { cwd: cacheFolder, env: { GIT_TERMINAL_PROMPT: "0" } };
  capture("git", ["ls-remote", repository, "HEAD"], { ...options, timeout: patienceSeconds * 1000 });
  remove(folder);
  capture("git", ["init", "--quiet", folder], options);
  const git = ["-C", folder, "-c", "http.lowSpeedLimit=1", "-c", `http.lowSpeedTime=${4 * patienceSeconds}`];
  capture("git", [...git, "fetch", "--quiet", "--depth=1", repository, commit], options);
  capture("git", [...git, "checkout", "--quiet", "FETCH_HEAD"], options);
}

async function unpack(url: string, archive: Archive, folder: string): Promise<void> {
  const scratch = `${folder}.download`;
  const [file, contents] = [join(scratch, "archive"), join(scratch, "contents")];
  remove(scratch);
  mkdirSync(contents, { recursive: true });
  try {
    await download(url, file);
    const actual = sha256(readFileSync(file));
    if (actual !== archive.sha256) throw new ToolError(`${url} has the SHA-256 ${actual}, not ${archive.sha256}`);
    capture("cmake", ["-E", "tar", "xf", file], { cwd: contents });
    const debianPayload = join(contents, "data.tar.xz");
    if (existsSync(debianPayload)) capture("cmake", ["-E", "tar", "xf", debianPayload], { cwd: contents });
    remove(folder);
    renameSync(join(contents, archive.root), folder);
  } finally {
    remove(scratch);
  }
}

/** Prefers curl, which unlike Node honours the proxy variables. */
async function download(url: string, file: string): Promise<void> {
  if (findProgram("curl")) {
    const patience = ["--connect-timeout", `${patienceSeconds}`, "--speed-time", `${patienceSeconds}`];
    capture("curl", ["--fail", "--silent", "--show-error", "--location", ...patience, "--output", file, url]);
    return;
  }
  const response = await fetch(url).catch((error: Error) => {
    throw new ToolError(`${url}: ${error.cause ?? error}`);
  });
  if (!response.ok) throw new ToolError(`${url}: HTTP status ${response.status}`);
  writeFileSync(file, new Uint8Array(await response.arrayBuffer()));
}
