import * as z from "zod";
import { BACKUP_LIMITS, type BackupPage } from "../../contract/backup.ts";

/** What a store says of a page. */
export type PageContents = Pick<BackupPage, "format" | "next_cursor"> &
  Partial<Pick<BackupPage, "tables" | "entries" | "blobs">>;

/** The table to go on with, and the key of the last row that was sent of it. */
export const TablePosition = z.object({
  table: z.int().min(0),
  after: z.array(z.union([z.string(), z.number(), z.null(), z.object({ base64: z.string() })])).optional(),
});
export type TablePosition = z.infer<typeof TablePosition>;

/** What is left of a page. */
export class PageBudget {
  bytes: number = BACKUP_LIMITS.pageBytes;
  rows: number = BACKUP_LIMITS.pageRows;

  get isFull(): boolean {
    return this.bytes <= 0 || this.rows <= 0;
  }

  /** Takes rows of these sizes until it is full, and gives how many. */
  take(sizes: number[]): number {
    let taken = 0;
    for (const size of sizes) {
      if (this.isFull) break;
      this.bytes -= size;
      this.rows--;
      taken++;
    }
    return taken;
  }

  /** For rows that must be on one page. If there are too many, it takes none and is full. */
  takeAll(rows: number, bytes: number): boolean {
    this.bytes -= bytes;
    this.rows -= rows;
    return this.rows >= 0;
  }
}
