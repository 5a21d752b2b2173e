// The contents of the files that scenes name, by SHA-256.
import { filesOf, type Scene, type SceneFile, sha256Of } from "relayscope";
import { LARGEST_WHOLE_FILE } from "../../common/basics.js";
import type { SceneRequest } from "../arrivals/calls.js";

export type FileContents = Uint8Array | Blob;

export interface DownloadOptions {
  /** Unless the user has agreed, not even a redirect may leave the page's origin. */
  agreed: boolean;
  signal?: AbortSignal;
  /** `total` is there if the server states it. */
  onProgress?(received: number, total: number | undefined): void;
}

const blobOf = (contents: FileContents) =>
  contents instanceof Blob ? contents : new Blob([contents as Uint8Array<ArrayBuffer>]);

/** Smaller files are copied whatever they come with. */
const leastLeftOnDisk = 2 ** 20;

export class FileCache {
  private readonly blobs = new Map<string, Blob>();
  private readonly onDisk = new WeakSet<Blob>();

  /** How `gather` downloads. The inspector puts one here that shows its progress. */
  fetchOwn = (url: string, _name: string): Promise<Blob> => this.download(url, { agreed: false });

  /** `pageUrl` is what relative URLs are relative to. */
  constructor(private readonly pageUrl: string) {}

  get(file: Pick<SceneFile, "sha256">): Blob | undefined {
    return this.blobs.get(file.sha256);
  }

  /** For contents whose hash is known to be right. */
  restore(blobs: Map<string, Blob>): void {
    for (const [sha256, blob] of blobs) this.blobs.set(sha256, blob);
  }

  /** Those of `files` that are here. */
  select(files: SceneFile[]): Map<string, Blob> {
    return new Map([...this.blobs].filter(([sha256]) => files.some((file) => file.sha256 === sha256)));
  }

  /** For a call to the worker about that scene. */
  about(scene: Scene): SceneRequest {
    return { scene, files: this.select(filesOf(scene)) };
  }

  /** Tells of files that arrive together. If they are too large to copy, they are read from where they lie. */
  expect(arriving: Blob[]): void {
    if (arriving.reduce((sum, { size }) => sum + size, 0) <= LARGEST_WHOLE_FILE) return;
    for (const blob of arriving) if (blob.size >= leastLeftOnDisk) this.onDisk.add(blob);
  }

  /** Whether it is the user's own file, and no copy. */
  isOnDisk(blob: Blob): boolean {
    return this.onDisk.has(blob) || blob.size > LARGEST_WHOLE_FILE;
  }

  async add(name: string, contents: FileContents): Promise<SceneFile> {
    const blob = blobOf(contents);
    // A picked file is copied if it can be, since it becomes unreadable once it changes on disk.
    const read = this.isOnDisk(blob) ? blob : new Uint8Array(await blob.arrayBuffer());
    const sha256 = await sha256Of(read);
    const earlier = this.blobs.get(sha256);
    if (!earlier || this.isOnDisk(earlier)) this.blobs.set(sha256, blobOf(read));
    return { name, size: blob.size, sha256, convert: true };
  }

  async provide(file: SceneFile, contents: FileContents): Promise<void> {
    if (contents === this.get(file)) return;
    const { sha256 } = await this.add(file.name, contents);
    if (sha256 !== file.sha256) throw new Error(`That is not the same ${file.name}: its SHA-256 differs.`);
  }

  /** Gets it if that needs nobody's agreement: from its own bytes, or from the page's origin. */
  async gather(file: SceneFile): Promise<void> {
    if (this.get(file)) return;
    if (file.bytes) await this.provide(file, file.bytes);
    else if (file.url !== undefined && this.isOwnOrigin(file.url)) {
      await this.provide(file, await this.fetchOwn(file.url, file.name));
    }
  }

  isOwnOrigin(url: string): boolean {
    const { origin } = new URL(this.pageUrl);
    return origin !== "null" && URL.canParse(url, this.pageUrl) && new URL(url, this.pageUrl).origin === origin;
  }

  async download(url: string, { agreed, signal, onProgress }: DownloadOptions): Promise<Blob> {
    const address = URL.canParse(url, this.pageUrl) ? new URL(url, this.pageUrl) : undefined;
    if (!address || !/^https?:$/.test(address.protocol)) throw new Error(`${url} is not an http or https address.`);
    const options = { mode: agreed ? "cors" : "same-origin", referrerPolicy: "no-referrer", signal } as const;
    const response = await fetch(address, options).catch(() => {
      throw new Error(
        `${url} could not be fetched. It may be unreachable, or not allow other sites to read it (CORS).`,
      );
    });
    if (!response.ok) throw new Error(`${url} could not be fetched: the server answered ${response.status}.`);
    return (onProgress ? counted(response, onProgress) : response).blob().catch(() => {
      throw new Error(`${url} could not be fetched: the download broke off.`);
    });
  }
}

function counted({ body, headers }: Response, onProgress: NonNullable<DownloadOptions["onProgress"]>): Response {
  const stated = Number(headers.get("Content-Length"));
  let received = 0;
  // The length of a compressed body says nothing of what it expands to.
  const report = () => onProgress(received, stated > 0 && received <= stated ? stated : undefined);
  report();
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      received += chunk.length;
      report();
      controller.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(counter));
}
