// Decodes PNG and JPEG to the levels that are stored: as in frameworks, colour profiles and gamma are ignored.
import { messageOf } from "../basics.js";
import { imageFormat } from "./formats.js";
import { upright } from "./orientation.js";
import type { Picture } from "./picture.js";

/** `decodeOther` is for the remaining formats. A decoder is loaded when its first image comes. */
export async function decodeImage(bytes: Uint8Array, decodeOther?: () => Promise<Picture>): Promise<Picture> {
  const format = imageFormat(bytes);
  try {
    if (format === "PNG" || format === "JPEG") {
      const { decodeStored } = await (format === "PNG" ? import("./png.js") : import("./jpeg.js"));
      const { exif, ...stored } = decodeStored(bytes);
      return upright(stored, exif);
    }
    if (!decodeOther) throw new Error("save it as PNG or JPEG");
    return await decodeOther();
  } catch (cause) {
    throw new Error(`cannot read the ${format ? `${format} ` : ""}image: ${messageOf(cause)}`, { cause });
  }
}
