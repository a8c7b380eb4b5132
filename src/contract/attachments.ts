import * as z from "zod";
import { LIMITS, MIB } from "./limits.ts";

/** What all three protocols take. */
export const MediaType = z.enum(["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"]);
export type MediaType = z.infer<typeof MediaType>;

const sizeOf = (base64: string) => Math.floor((base64.replace(/==?$/, "").length * 3) / 4);

export const Attachment = z
  .strictObject({
    media_type: z.preprocess(
      (type) => (typeof type === "string" ? type.toLowerCase().replace("image/jpg", "image/jpeg") : type),
      MediaType,
    ),
    // The `base64` command wraps its lines.
    base64: z
      .string()
      .overwrite((text) => text.replace(/\s+/g, ""))
      .refine(
        (text) => text.length % 4 !== 1 && /^[A-Za-z0-9+/]+={0,2}$/.test(text),
        "must be base64, with no data: prefix",
      ),
  })
  .refine(({ media_type, base64 }) => media_type === "application/pdf" || sizeOf(base64) <= LIMITS.imageBytes, {
    error: `an image has at most ${LIMITS.imageBytes / MIB} MiB; scale it down`,
  });
export type Attachment = z.infer<typeof Attachment>;

export const Attachments = z
  .array(Attachment)
  .max(LIMITS.attachments)
  .refine((all) => all.reduce((sum, { base64 }) => sum + sizeOf(base64), 0) <= LIMITS.attachedBytes, {
    error: `a run takes ${LIMITS.attachedBytes / MIB} MiB of attachments in all; send fewer or smaller ones`,
  });
