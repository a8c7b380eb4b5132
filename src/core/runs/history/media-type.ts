import { filetypemime } from "magic-bytes.js";
import { MediaType } from "../../../contract/attachments.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { LIMITS, MIB } from "../../../contract/limits.ts";

/** Providers refuse a file whose bytes are not of its media type, which clients often guess from its name. */
export function mediaTypeOf(bytes: Uint8Array, declared: MediaType): MediaType {
  const detected = filetypemime(bytes);
  const actual = MediaType.options.find((type) => detected.includes(type));
  const unsupported = !actual && detected.find((type) => type.startsWith("image/"));
  if (unsupported)
    throw new HoldfastError(
      "invalid_request",
      `attachments: a file labelled ${declared} is ${unsupported}. Convert it to PNG, JPEG, GIF or WebP.`,
    );
  if (actual && actual !== "application/pdf" && bytes.length > LIMITS.imageBytes)
    throw new HoldfastError(
      "invalid_request",
      `attachments: a file labelled ${declared} is an image, which has at most ${LIMITS.imageBytes / MIB} MiB. Scale it down.`,
    );
  return actual ?? declared;
}
