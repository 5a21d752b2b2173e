// Watches the GPU that onnxruntime asks for. It makes the request itself, so that it gets what it would in any other page.

export interface GpuWatch {
  /** It is known once onnxruntime has asked for a device. */
  adapter?: string;
  /** The errors that WebGPU has reported, for the reader to take away. */
  complaints: string[];
}

function nameOf({ vendor, architecture, description, isFallbackAdapter }: GPUAdapterInfo): string {
  const name = description || [vendor, architecture].filter(Boolean).join(" ") || "an unnamed adapter";
  return isFallbackAdapter ? `${name} (software)` : name;
}

export async function watchGpu(onLoss: (reason: string) => void): Promise<GpuWatch> {
  if (!navigator.gpu)
    throw new Error("This browser has no WebGPU, or the page is served neither over HTTPS nor from localhost.");
  if (!(await navigator.gpu.requestAdapter()))
    throw new Error("This browser has no graphics adapter for WebGPU. Its hardware acceleration may be turned off.");
  const watch: GpuWatch = { complaints: [] };
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (this: GPUAdapter, descriptor) {
    const device = await requestDevice.call(this, descriptor);
    watch.adapter = nameOf(this.info);
    device.addEventListener("uncapturederror", ({ error }) => watch.complaints.push(error.message));
    // onnxruntime destroys the device with each session.
    void device.lost.then(({ reason, message }) => reason !== "destroyed" && onLoss(message));
    return device;
  };
  return watch;
}
