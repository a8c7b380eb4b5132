import { InvalidArgumentError, Option } from "commander";
import type { Page } from "../contract/fields.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Client } from "../sdk/client/index.ts";
import { paginate } from "../sdk/client/pages.ts";
import type { JsonOption } from "./command.ts";
import { connect } from "./connect.ts";
import { table } from "./format.ts";
import { print, printErr, printJson } from "./terminal.ts";

export interface ListOptions extends JsonOption {
  limit?: number;
}

export function limitOption(): Option {
  return new Option("-n, --limit <count>", "how many to show").default(20).argParser((text) => {
    if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a positive integer.");
    return Number(text);
  });
}

interface List<Item> extends ListOptions {
  read(client: Client, query: { limit: number; cursor?: string }): Promise<Page<Item>>;
  /** Keyed by column heading. */
  cells: Record<string, (item: Item) => string>;
  whenEmpty: string;
}

/** Shows up to `limit` items, fetching as many pages as needed. */
export async function showList<Item>({ read, cells, whenEmpty, json, limit = Infinity }: List<Item>): Promise<void> {
  const client = connect();
  const items: Item[] = [];
  const pages = paginate((cursor) => read(client, { limit: Math.min(limit - items.length, LIMITS.pageSize), cursor }));
  let next_cursor: string | null = null;
  for await (const page of pages) {
    items.push(...page.items);
    next_cursor = page.next_cursor;
    if (items.length >= limit) break;
  }

  if (json) return printJson({ items, next_cursor });
  if (items.length === 0) return printErr(whenEmpty);
  print(table(items, cells));
  if (next_cursor !== null) printErr("There are more; raise --limit to see them.");
}
