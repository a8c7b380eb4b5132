import type { Media } from "./types.ts";

export const dataUrl = ({ mediaType, base64 }: Media): string => `data:${mediaType};base64,${base64}`;

/** OpenAI refuses a file that has no name. */
export const asFile = (pdf: Media) => ({ filename: "attachment.pdf", file_data: dataUrl(pdf) });
