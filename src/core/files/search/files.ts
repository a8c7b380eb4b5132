import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { fileNameOf } from "../../../config/note.ts";
import { splitPrivate } from "../../../config/paths.ts";
import { readFrontMatter } from "../../../config/text/front-matter.ts";
import { MIB } from "../../../contract/limits.ts";
import type { SearchArea } from "../../../contract/memory.ts";
import type { Entry } from "./search-index.ts";

/** Of one file. A document is ingested in parts that are far smaller. */
const INDEXED_BYTES = 2 * MIB;

/** The first line of an ingested part. Every part has it, and a hit says the same in its fields. */
const CITATION = /^\s*\[Source: .*\]\n/;

const Words = z.union([z.string(), z.number()]).transform(String);
const Labels = z.object({
  name: Words.optional().catch(undefined),
  title: Words.optional().catch(undefined),
  description: Words.optional().catch(undefined),
  tags: z.union([z.array(Words), Words.transform((tag) => [tag])]).catch([]),
  source: Words.optional().catch(undefined),
  page: z.int().optional().catch(undefined),
  slide: z.int().optional().catch(undefined),
  time: Words.optional().catch(undefined),
});

/** An index only repeats what the files that it lists say. */
function areaOf(path: string): SearchArea | undefined {
  if (!/\.(md|markdown|txt)$/i.test(path) || /^(memory|wiki)\/index\.md$|(^|\/)\./i.test(path)) return undefined;
  if (/^(memory|wiki|journal)\//.test(path)) return "memory";
  return /^(documents|raw)\//.test(path) ? "documents" : undefined;
}

export const isSearched = (stored: string): boolean => areaOf(splitPrivate(stored).path) !== undefined;

/** What the index holds of a file, if it is one that is searched. */
export function entryOf(stored: string, bytes: Uint8Array): Omit<Entry, "at"> | undefined {
  const { owner, path } = splitPrivate(stored);
  const area = areaOf(path);
  if (!area || (!isUtf8(bytes) && bytes.includes(0))) return undefined;
  const text = new TextDecoder().decode(bytes.subarray(0, INDEXED_BYTES));
  const { fields, body, problem } = readFrontMatter(text);
  const { name, title, description, tags, source, page, slide, time } = Labels.parse(fields);
  const isDocument = area === "documents";
  const called = name ?? title ?? (isDocument && source ? source : fileNameOf(path).replace(/\.\w+$/, ""));
  return {
    area,
    item: stored,
    owner,
    title: [called, description, ...tags].filter(Boolean).join(" "),
    // There is no telling where broken front matter was meant to end.
    body: (problem ? text : body).replace(CITATION, ""),
    ...(isDocument && { source: source ?? path, page: page ?? slide, time }),
  };
}
