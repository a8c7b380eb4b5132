import { z } from "zod";
import type { BackupPage } from "../contract/backup.ts";

/** What a store says of a page. */
export type Contents = Pick<BackupPage, "format" | "next_cursor"> &
  Partial<Pick<BackupPage, "tables" | "entries" | "blobs">>;

/** The table to go on with, and the key of the last row that was sent of it. */
export const Place = z.object({
  table: z.int().min(0),
  after: z.array(z.union([z.string(), z.number(), z.null(), z.object({ base64: z.string() })])).optional(),
});
export type Place = z.infer<typeof Place>;

export const toCursor = (position: object): string => Buffer.from(JSON.stringify(position)).toString("base64url");
