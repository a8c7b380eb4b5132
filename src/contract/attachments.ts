import { z } from "zod";

/** What all three protocols take. */
export const MediaType = z.enum(["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"]);
export type MediaType = z.infer<typeof MediaType>;
