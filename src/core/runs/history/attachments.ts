import type { Attachment } from "../../../contract/attachments.ts";
import { HoldfastError, isHoldfastError } from "../../../contract/errors.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { estimateTokens } from "../../../models/tokens.ts";
import type { Media } from "../../../models/types.ts";
import type { Blobs } from "../../../storage/blobs.ts";
import { derivedId, sha256 } from "../../../storage/ids.ts";
import { type MediaSurcharge, mediaTokenBound } from "../../budget/bounds.ts";
import { loadPdf } from "../../files/formats/load.ts";
import type { RunState } from "../steps/steps.ts";
import { type Attached, attachmentsOf, type Entry } from "./entries.ts";

/** The usual size of a large image, or of the picture of a page. */
const USUAL_IMAGE_TOKENS = 1600;

/** Attachments are not among the agent's files. They are stored under their session, where no tool can read them. */
export const attachmentsFolder = (session: string | null): string => `attachments/${derivedId(session ?? "")}/`;

export const attachmentBlob = (session: string | null, { hash }: Attached): string => attachmentsFolder(session) + hash;

/** Stores a run's attachments. The same files give the same result, so a repeated request finds its run. */
export async function storeAttachments(blobs: Blobs, session: string | null, files: Attachment[]): Promise<Attached[]> {
  const { mediaTypeOf } = await import("./media-type.ts");
  const read: { attached: Attached; bytes: Uint8Array }[] = [];
  for (const { media_type: declared, base64 } of files) {
    const bytes = Buffer.from(base64, "base64");
    const mediaType = mediaTypeOf(bytes, declared);
    const measures = mediaType === "application/pdf" ? await measurePdf(bytes) : { tokens: USUAL_IMAGE_TOKENS };
    read.push({ bytes, attached: { mediaType, hash: sha256(bytes), size: bytes.length, ...measures } });
  }
  checkPages(read.reduce((sum, { attached }) => sum + (attached.pages ?? 0), 0));
  for (const { attached, bytes } of read) await blobs.putOnce(attachmentBlob(session, attached), bytes);
  return read.map(({ attached }) => attached);
}

/** Providers bill a PDF as its text and a picture of each page. One that we cannot read is left for them to reject. */
async function measurePdf(bytes: Uint8Array): Promise<Pick<Attached, "tokens" | "pages" | "textBytes">> {
  const { withPdf } = await loadPdf();
  return withPdf(bytes, { stopAtErrors: false }, async ({ pages, textOf }) => {
    checkPages(pages);
    let tokens = pages * USUAL_IMAGE_TOKENS;
    let textBytes: number | undefined = 0;
    for (let page = 1; page <= pages && textBytes !== undefined; page++) {
      const text = await textOf(page).catch(() => undefined);
      tokens += estimateTokens(text ?? "");
      textBytes = text === undefined ? undefined : textBytes + Buffer.byteLength(text);
    }
    return { tokens, pages, textBytes };
  }).catch((error: unknown) => {
    if (isHoldfastError(error)) throw error;
    return { tokens: USUAL_IMAGE_TOKENS };
  });
}

function checkPages(pages: number): void {
  if (pages <= LIMITS.pdfPages) return;
  throw new HoldfastError(
    "too_large",
    `attachments: a run takes ${LIMITS.pdfPages} pages of PDF, and these have ${pages}. Send fewer.`,
  );
}

export async function readAttachment(blobs: Blobs, { record, request: { task } }: RunState, position: number) {
  const attached = task.kind === "conversation" ? task.attachments?.[position] : undefined;
  const bytes = attached && (await blobs.get(attachmentBlob(record.session, attached)));
  if (attached && bytes) return { bytes, mediaType: attached.mediaType };
  throw new HoldfastError(
    "not_found",
    "The run has no such attachment. Its `attachments` lists them, and the first is 0.",
  );
}

/** The content of a history's attachments, by hash. */
export async function loadMedia(
  blobs: Blobs,
  session: string | null,
  history: readonly Entry[],
): Promise<Map<string, Media>> {
  const media = new Map<string, Media>();
  for (const attached of attachmentsOf(history)) {
    const bytes = await blobs.get(attachmentBlob(session, attached));
    if (bytes)
      media.set(attached.hash, { mediaType: attached.mediaType, base64: Buffer.from(bytes).toString("base64") });
  }
  return media;
}

/** Undefined if the request has no media. */
export function surchargeOf(
  history: readonly Entry[],
  media: Map<string, Media>,
  model: string,
): MediaSurcharge | undefined {
  if (media.size === 0) return undefined;
  const over = (entries: readonly Entry[]) =>
    attachmentsOf(entries).reduce(
      (sum, file) => sum + mediaTokenBound(file, model) - (media.get(file.hash)?.base64.length ?? 0),
      0,
    );
  const sinceLastTurn = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  return { whole: over(history), added: over(sinceLastTurn) };
}
