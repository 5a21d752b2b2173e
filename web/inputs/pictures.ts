// Decodes an image as the command does. Only the formats that the command lacks are left to the browser.
import { decodeImage } from "../../common/pictures/decode.js";
import { checkSize, type Picture } from "../../common/pictures/picture.js";

async function decodeByBrowser(file: Blob): Promise<Picture> {
  // Frameworks take the stored levels, and pay no heed to a colour profile.
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {
    throw new Error("it is damaged, or of a format that this browser does not know");
  });
  try {
    checkSize(bitmap);
    const { width, height } = bitmap;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    if (!context) throw new Error("it is too large for this browser");
    context.drawImage(bitmap, 0, 0);
    return { width, height, data: context.getImageData(0, 0, width, height).data };
  } finally {
    bitmap.close();
  }
}

export async function readPicture(file: Blob): Promise<Picture> {
  return decodeImage(new Uint8Array(await file.arrayBuffer()), () => decodeByBrowser(file));
}

/** For the worker, which gets a file's bytes from the page. */
export function decodePicture(bytes: Uint8Array): Promise<Picture> {
  return decodeImage(bytes, () => decodeByBrowser(new Blob([bytes as BlobPart])));
}
