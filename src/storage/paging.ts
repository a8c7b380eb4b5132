import type * as z from "zod";
import { HoldfastError } from "../contract/errors.ts";
import type { Page } from "../contract/fields.ts";

/** Makes a page from a query that asked for `limit + 1` rows. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  { position, item }: { position: (row: Row) => unknown; item: (row: Row) => Item },
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(item),
    next_cursor: last === undefined ? null : toCursor(position(last)),
  };
}

export const toCursor = (position: unknown): string => Buffer.from(JSON.stringify(position)).toString("base64url");

/** The position that `toCursor` was given. */
export function readCursor<Position>(cursor: string | undefined, shape: z.ZodType<Position>): Position | undefined {
  if (cursor === undefined) return undefined;
  try {
    return shape.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw new HoldfastError("invalid_request", "The cursor is not from this list. Pass back `next_cursor` unchanged.");
  }
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();
