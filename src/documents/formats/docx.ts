import { zipSync } from "fflate";
import mammoth from "mammoth";
import type { Passage } from "../passage.ts";
import { readHtml } from "./html.ts";
import { officeParts } from "./office-parts.ts";

/** A Word file has no pages until it is laid out, so its passages are its sections. */
export async function readDocx(bytes: Uint8Array): Promise<Passage[]> {
  // Packed again without compression, so that the converter unpacks nothing whose size we have not checked.
  const arrayBuffer = new Uint8Array(zipSync(officeParts(bytes), { level: 0 })).buffer;
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  const { value } = await mammoth.convertToHtml({ arrayBuffer }, { convertImage });
  return readHtml(value);
}
