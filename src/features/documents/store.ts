import { and, asc, gt, like } from "drizzle-orm";
import pMap from "p-map";
import * as z from "zod";
import { parseYaml } from "../../config/text/yaml.ts";
import { Document } from "../../contract/documents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import type { Page, PageQuery } from "../../contract/fields.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { type AgentHost, agentMethods, files, pathStartsWith, toChanges } from "../../core/index.ts";
import type { Database } from "../../storage/database.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import type { IngestedDocument } from "./ingest.ts";

// A document is only files: its chunks and a manifest. So it is versioned, searched, pulled and pushed like any other.

type DocumentStore = Pick<AgentHost, "db" | "files" | "now">;

const MANIFEST = "document.json";
const folderOf = (name: string) => `documents/${name.normalize()}/`;

function filesOf(db: Database, name: string) {
  return db
    .select({ path: files.path, size: files.size })
    .from(files)
    .where(pathStartsWith(folderOf(name)))
    .orderBy(asc(files.path))
    .all();
}

export function chunksOf(store: Pick<DocumentStore, "db">, name: string): { path: string; size: number }[] {
  const chunks = filesOf(store.db, name).filter(({ path }) => path.endsWith(".md"));
  if (chunks.length > 0) return chunks;
  throw new HoldfastError("not_found", `There is no document ${name}. The agent's \`documents\` route lists them.`);
}

/** Also undefined for a manifest that has been edited and is no longer valid. */
async function readManifest({ files }: Pick<DocumentStore, "files">, name: string): Promise<Document | undefined> {
  const parsed = parseYaml((await files.readText(folderOf(name) + MANIFEST)) ?? "");
  const manifest = parsed.ok ? Document.omit({ name: true }).safeParse(parsed.value).data : undefined;
  return manifest && { name, ...manifest };
}

export async function listDocuments(store: DocumentStore, { limit, cursor }: PageQuery): Promise<Page<Document>> {
  const after = gt(files.path, readCursor(cursor, z.string()) ?? "");
  const rows = store.db
    .select({ path: files.path })
    .from(files)
    .where(and(pathStartsWith("documents/"), like(files.path, `%/${MANIFEST}`), after))
    .orderBy(asc(files.path))
    .limit(limit + 1)
    .all();
  const names = toPage(rows, limit, {
    position: ({ path }) => path,
    item: ({ path }) => path.split("/").slice(1, -1).join("/"),
  });
  const documents = await pMap(names.items, (name) => readManifest(store, name), CONNECTION_LIMIT);
  return { ...names, items: documents.filter((document) => document !== undefined) };
}

/** Idempotent: storing the same file again changes nothing. */
async function storeDocument(
  store: DocumentStore,
  { document, chunks }: IngestedDocument,
  { author, replace }: { author: string; replace?: boolean },
): Promise<Document> {
  const { name, source, sha256 } = document;
  const stored = { ...document, created_at: isoTime(store.now()) };
  const edit = async () => {
    const [old, earlier] = [filesOf(store.db, name), await readManifest(store, name)];
    if (earlier?.sha256 === sha256) stored.created_at = earlier.created_at;
    else if (old.length > 0 && !replace)
      throw new HoldfastError(
        "conflict",
        `There is another document ${name}. Give this one a \`name\`, or \`replace\` that one.`,
      );
    const written = toChanges({
      ...Object.fromEntries(
        chunks.map((text, index) => [`${folderOf(name)}${String(index + 1).padStart(4, "0")}.md`, text]),
      ),
      [folderOf(name) + MANIFEST]: `${JSON.stringify(stored, null, 2)}\n`,
    });
    return new Map([...old.map(({ path }) => [path, null] as const), ...written]);
  };
  await store.files.commit(edit, { author, message: `Ingest ${source}` });
  return stored;
}

export async function deleteDocument(store: DocumentStore, name: string, author: string): Promise<void> {
  const edit = async () => {
    chunksOf(store, name);
    return new Map(filesOf(store.db, name).map(({ path }) => [path, null]));
  };
  await store.files.commit(edit, { author, message: `Delete the document ${name}` });
}

export const documentMethods = agentMethods("documents", {
  webHosts: ({ files }) => files.spec.web_hosts,
  store: storeDocument,
});
