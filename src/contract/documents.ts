import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { Deleted, HttpUrl, PageQuery, pageOf, Time } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const DocumentFormat = z.enum(["pdf", "docx", "pptx", "html", "md", "txt", "srt", "vtt"]);
export type DocumentFormat = z.infer<typeof DocumentFormat>;

const DocumentName = z
  .string()
  .max(80)
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}\p{M}._-]*$/u,
    "a document's name is letters, digits, . - and _, and starts with a letter or digit",
  );

export const Document = z
  .object({
    name: z.string().describe("Its chunks are under documents/NAME/"),
    source: z.string().describe("The file name or URL that its chunks cite"),
    format: DocumentFormat,
    size: z.int().describe("The size of the original file, which is not stored"),
    sha256: z.string(),
    chunks: z.int(),
    warnings: z.array(z.string()),
    created_at: Time,
  })
  .meta({ id: "Document" });
export type Document = z.infer<typeof Document>;

export const IngestRequest = z
  .strictObject({
    file: z.strictObject({ name: z.string().trim().min(1).max(255), base64: z.base64() }).optional(),
    url: HttpUrl.optional().describe("On a public host, or one in the agent's `web_hosts`"),
    name: DocumentName.optional().describe("By default, derived from the file's name or the URL"),
    format: DocumentFormat.optional().describe("By default, from the media type or the extension"),
    replace: z.boolean().optional().describe("Replace another document of that name"),
  })
  .refine(({ file, url }) => (file === undefined) !== (url === undefined), "give either `file` or `url`");
export type IngestRequest = z.infer<typeof IngestRequest>;

export const documentEndpoints = {
  "POST /v1/agents/{agent}/documents": {
    summary: "Ingest a file or URL, as chunks of Markdown that cite their location in it",
    scopes: ["write"],
    body: IngestRequest,
    maxBodyBytes: 1.5 * LIMITS.documentBytes,
    reply: Document,
    statuses: [201],
  },
  "GET /v1/agents/{agent}/documents": {
    summary: "List documents, by name",
    scopes: ["read", "write"],
    query: PageQuery,
    reply: pageOf(Document),
  },
  "DELETE /v1/agents/{agent}/documents/{name}": {
    summary: "Delete a document's chunks; their versions are kept",
    scopes: ["write"],
    reply: Deleted,
  },
} as const satisfies Endpoints;
