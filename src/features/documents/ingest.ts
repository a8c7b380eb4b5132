import { unescape as percentDecoded } from "node:querystring";
import { oneLine } from "../../config/text/lines.ts";
import { type Document, DocumentFormat, type IngestRequest } from "../../contract/documents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";
import { sha256 } from "../../storage/ids.ts";
import { chunkFile, toChunks } from "./chunks.ts";
import { citableUrl, type DownloadDeps, download, queryTag } from "./download.ts";
import { extract, type SourceFile } from "./extract.ts";
import { type Passage, tooLarge, tooMuchText } from "./passage.ts";

export interface IngestedDocument {
  document: Omit<Document, "created_at">;
  chunks: string[];
}

/** Media types and extensions. `text/plain` is left out, since servers use it for Markdown and subtitles too. */
const FORMATS = new Map<string, DocumentFormat>([
  ...DocumentFormat.options.map((format) => [format, format] as const),
  ["htm", "html"],
  ["xhtml", "html"],
  ["markdown", "md"],
  ["text", "txt"],
  ["application/pdf", "pdf"],
  ["application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"],
  ["application/vnd.openxmlformats-officedocument.presentationml.presentation", "pptx"],
  ["text/html", "html"],
  ["application/xhtml+xml", "html"],
  ["text/markdown", "md"],
  ["application/x-subrip", "srt"],
  ["text/vtt", "vtt"],
]);

/** Runs in the Worker and not in the agent's object, whose runs would wait for a long PDF. */
export async function ingest(request: IngestRequest, access: DownloadDeps): Promise<IngestedDocument> {
  const original = await loadSourceFile(request, access);
  const { source, format, bytes } = original;
  if (bytes.length > LIMITS.documentBytes) throw tooLarge(`${source} is over ${LIMITS.documentBytes / MIB} MiB`);

  const passages = await extract(original);
  if (passages.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) > LIMITS.documentTextBytes)
    throw tooMuchText();
  const chunks = toChunks(passages);
  if (chunks.length > LIMITS.documentChunks) throw tooMuchText();

  const name = request.name?.normalize() ?? nameOf(source + (request.url ? queryTag(new URL(request.url)) : ""));
  const stats = { size: bytes.length, sha256: sha256(bytes), chunks: chunks.length, warnings: warningsOf(passages) };
  return { document: { name, source, format, ...stats }, chunks: chunks.map((chunk) => chunkFile(source, chunk)) };
}

async function loadSourceFile({ file, url, format }: IngestRequest, access: DownloadDeps): Promise<SourceFile> {
  if (file) {
    const source = oneLine(file.name.replace(/^.*[\\/]/s, "")).normalize();
    return { source, bytes: Buffer.from(file.base64, "base64"), format: format ?? formatOf(source) };
  }
  const requested = new URL(url ?? "");
  const { mediaType, url: finalUrl, ...content } = await download(requested, access);
  return {
    ...content,
    source: citableUrl(requested),
    url: citableUrl(finalUrl),
    format: format ?? formatOf(finalUrl.pathname, mediaType),
  };
}

function formatOf(name: string, mediaType = ""): DocumentFormat {
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  const format = FORMATS.get(mediaType) ?? FORMATS.get(extension) ?? (mediaType === "text/plain" ? "txt" : undefined);
  if (format) return format;
  const message = `${name}${mediaType && ` (${mediaType})`} is in no format that can be ingested. Convert it to one of ${DocumentFormat.options.join(", ")}, or say which it is with \`format\`.`;
  throw new HoldfastError("invalid_request", message);
}

/** Keeps the extension, so that report.pdf and report.docx are two documents. A long name ends in a hash. */
function nameOf(source: string): string {
  const normalized = percentDecoded(source.replace(/^https?:\/\//, ""))
    .toLowerCase()
    .normalize();
  const name = (normalized.match(/[\p{L}\p{N}](?:\.?[\p{L}\p{N}\p{M}_])*/gu) ?? []).join("-");
  const characters = [...name];
  return name !== "" && characters.length <= 60
    ? name
    : `${characters.slice(0, 35).join("")}${name && "-"}${sha256(source).slice(0, 8)}`;
}

function warningsOf(passages: Passage[]): string[] {
  const blank = passages.flatMap(({ text, place }) => (place?.unit === "page" && text.trim() === "" ? place.at : []));
  const listed = `${blank.slice(0, 20).join(", ")}${blank.length > 20 ? ` and ${blank.length - 20} more` : ""}`;
  return blank.length > 0 ? [`These pages have no text, and may be scans: ${listed}.`] : [];
}
