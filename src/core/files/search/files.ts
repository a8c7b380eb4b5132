import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { fileNameOf } from "../../../config/note.ts";
import { splitPrivate } from "../../../config/paths.ts";
import { readFrontMatter } from "../../../config/text/front-matter.ts";
import { MIB } from "../../../contract/limits.ts";
import type { SearchArea } from "../../../contract/memory.ts";
import type { Entry } from "./search-index.ts";

/** Per file. Documents are ingested in much smaller parts. */
const INDEXED_BYTES = 2 * MIB;

/** The first line of every ingested part. It is not indexed, since a hit has the same information in its fields. */
const CITATION = /^\s*\[Source: .*\]\n/;

const Scalar = z.union([z.string(), z.number()]).transform(String);
const Labels = z.object({
  name: Scalar.optional().catch(undefined),
  title: Scalar.optional().catch(undefined),
  description: Scalar.optional().catch(undefined),
  tags: z.union([z.array(Scalar), Scalar.transform((tag) => [tag])]).catch([]),
  source: Scalar.optional().catch(undefined),
  page: z.int().optional().catch(undefined),
  slide: z.int().optional().catch(undefined),
  time: Scalar.optional().catch(undefined),
});

/** Index files are skipped, since they only repeat the files that they list. */
function areaOf(path: string): SearchArea | undefined {
  if (!/\.(md|markdown|txt)$/i.test(path) || /^(memory|wiki)\/index\.md$|(^|\/)\./i.test(path)) return undefined;
  if (/^(memory|wiki|journal)\//.test(path)) return "memory";
  return /^(documents|raw)\//.test(path) ? "documents" : undefined;
}

export const isSearched = (stored: string): boolean => areaOf(splitPrivate(stored).path) !== undefined;

/** A file's search entry, or undefined if the file is not searched. */
export function entryOf(stored: string, bytes: Uint8Array): Omit<Entry, "at"> | undefined {
  const { owner, path } = splitPrivate(stored);
  const area = areaOf(path);
  if (!area || (!isUtf8(bytes) && bytes.includes(0))) return undefined;
  const text = new TextDecoder().decode(bytes.subarray(0, INDEXED_BYTES));
  const { fields, body, problem } = readFrontMatter(text);
  const { name, title, description, tags, source, page, slide, time } = Labels.parse(fields);
  const isDocument = area === "documents";
  const label = name ?? title ?? (isDocument && source ? source : fileNameOf(path).replace(/\.\w+$/, ""));
  return {
    area,
    item: stored,
    owner,
    title: [label, description, ...tags].filter(Boolean).join(" "),
    // The end of broken front matter is unknown, so the whole text is indexed.
    body: (problem ? text : body).replace(CITATION, ""),
    ...(isDocument && { source: source ?? path, page: page ?? slide, time }),
  };
}
