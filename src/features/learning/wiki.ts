import * as z from "zod";
import { editFrontMatter, readFrontMatter } from "../../config/text/front-matter.ts";
import { normalizeText, oneLine } from "../../config/text/lines.ts";
import { type AgentHost, AWAIT_CHILDREN, isIndex, type NewChange, slugOf, type Workflow } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";
import type { BatchResult, Item } from "./batches.ts";
import { bullets, conclude, paragraphs } from "./conclude.ts";
import { citationOf, readSource } from "./distillation.ts";
import { Distillation } from "./tasks.ts";

const ROLE = `You distill a document into wiki pages for an AI agent, which will see each page's name and description, and open a page when it needs it. Write a few pages, one for each topic, in Markdown. Keep figures, names, dates and conditions exact; drop what is only decoration. After each claim, cite its location, such as (page 3). To add to a page of an earlier batch, use its name again and write only what is new.`;

const Page = z.object({
  name: z.string().trim().min(1).max(80),
  description: z.string().trim().min(1).max(200).describe("One line, saying when the page is worth opening"),
  body: z.string().trim().min(1).max(20_000),
  sources: z.array(z.string()).min(1).max(100).describe("The ids of the items that it draws on"),
});
const Answer = z.object({ pages: z.array(Page).max(10) });
type Part = z.infer<typeof Page> & { cited: Item[] };

/** Keeps a page's front matter within the size that is parsed. The list of sources in its body is complete. */
const MAX_LISTED_SOURCES = 30;

/** Proposes wiki pages that cite a document's chunks. */
export const distillWiki =
  (host: AgentHost): Workflow =>
  async (context, rawParams) => {
    const params = Distillation.parse(rawParams);
    const read = await readSource(host, context, params, {
      shape: Answer,
      role: ROLE,
      preamble: (earlier) =>
        bullets("Pages of earlier batches", [...new Set(partsOf(earlier).map(({ name }) => name))]),
    });
    if (!read) return AWAIT_CHILDREN;

    const { results, error } = read;
    const parts = partsOf(results);
    const sourced = parts.filter(({ cited }) => cited.length > 0);
    const pages = Map.groupBy(sourced, ({ name }) => slugOf(name));
    const changes = await Promise.all(
      [...pages].map(([slug, parts]) => changeOf(host, { slug, parts, document: params.id })),
    );
    const summaries = changes.map(({ summary }) => summary);
    const unsourced = parts.filter(({ cited }) => cited.length === 0).map(({ name }) => name);
    const report = paragraphs(
      error && `It stopped at batch ${results.length + 1}. ${error.message}`,
      bullets("Pages", summaries),
      bullets("Left out, for citing nothing in the document", unsourced),
    );
    return conclude(host, context, { kind: "wiki", title: `Wiki pages from ${params.id}`, report, changes, error });
  };

const partsOf = (results: BatchResult<z.infer<typeof Answer>>[]): Part[] =>
  results.flatMap(({ items, answer }) =>
    answer.pages.map((page) => ({
      ...page,
      name: oneLine(page.name),
      cited: items.filter(({ id }) => page.sources.includes(id)),
    })),
  );

async function changeOf(
  host: Pick<AgentHost, "files" | "today">,
  { slug, parts, document }: { slug: string; parts: Part[]; document: string },
): Promise<NewChange> {
  const [{ name = slug, description = "" } = {}] = parts;
  const cited = [...new Set(parts.flatMap((part) => part.cited))];
  const sources = cited.map(({ id }) => id);
  const fields = {
    schema_version: 1,
    type: "wiki_page",
    name,
    description: oneLine(description),
    captured: await host.today(),
    provenance: "distilled",
    document,
    sources: sources.slice(0, MAX_LISTED_SOURCES),
  };
  const body = paragraphs(...parts.map(({ body }) => normalizeText(body)), bullets("Sources", cited.map(citationOf)));

  // A page that came from elsewhere is never replaced.
  const plain = `wiki/${slug}.md`;
  const existing = await host.files.readText(plain);
  const isFree =
    !isIndex(`wiki/${slug.toUpperCase()}.md`) &&
    (existing === null || readFrontMatter(existing).fields.document === document);
  const path = isFree ? plain : `wiki/${slug}_${sha256(document).slice(0, 6)}.md`;
  return {
    summary: `${name}: ${fields.description}`.toWellFormed(),
    sources,
    files: { [path]: editFrontMatter("", fields, body).toWellFormed() },
  };
}
