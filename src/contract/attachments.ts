import * as z from "zod";
import { LIMITS, MIB } from "./limits.ts";

/** The media types that all three protocols accept. */
export const MediaType = z.enum(["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"]);
export type MediaType = z.infer<typeof MediaType>;

const decodedSize = (base64: string) => Math.floor((base64.replace(/==?$/, "").length * 3) / 4);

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
  .refine(({ media_type, base64 }) => media_type === "application/pdf" || decodedSize(base64) <= LIMITS.imageBytes, {
    error: `an image can be at most ${LIMITS.imageBytes / MIB} MiB; scale it down`,
  });
export type Attachment = z.infer<typeof Attachment>;

export const Attachments = z
  .array(Attachment)
  .max(LIMITS.attachments)
  .refine((all) => all.reduce((sum, { base64 }) => sum + decodedSize(base64), 0) <= LIMITS.attachedBytes, {
    error: `a run accepts at most ${LIMITS.attachedBytes / MIB} MiB of attachments in total; send fewer or smaller ones`,
  });
