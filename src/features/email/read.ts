import type { Address, Email, PostalMimeOptions } from "postal-mime";
import { oneLine } from "../../config/text/lines.ts";
import { HoldfastError, messageOf } from "../../contract/errors.ts";
import { MIB } from "../../contract/limits.ts";
import { loadHtml } from "../../core/index.ts";
import { sha256 } from "../../storage/ids.ts";
import { type Body, bracketed, type Envelope, HEAD_BYTES, type Head, idsIn } from "./mail.ts";

const MAX_ATTACHMENTS = 100;
const SHOWN_CHARS = 2000;
/** More than an input holds, even where most of it is markup. */
const BODY_CHARS = 4 * MIB;

const OPTIONS: PostalMimeOptions = { maxNestingDepth: 32, maxPartCount: 1000 };

/** Reads the headers alone, so that an unknown sender's attachments are never decoded. */
export async function readHead(raw: Buffer, envelope: Envelope): Promise<Head> {
  const end = raw.toString("latin1", 0, HEAD_BYTES).search(/\n\r?\n/);
  if (end === -1 && raw.length > HEAD_BYTES) throw new HoldfastError("too_large", "The mail's headers are too long.");
  const bodyAt = end === -1 ? raw.length : end + 1;
  const mail = await parse(raw.subarray(0, bodyAt));
  const { addressParser } = await import("postal-mime");

  const authors = mail.headers.flatMap(({ key, value }) => (key === "from" ? addressParser(value) : []));
  const shown = {
    From: formatAddresses([mail.from ?? []].flat()),
    "Reply-To": formatAddresses(mail.replyTo),
    To: formatAddresses(mail.to),
    Cc: formatAddresses(mail.cc),
    // Not normalized, since the sender's "tomorrow" depends on their time zone.
    Date: mail.headers.find(({ key }) => key === "date")?.value ?? "",
    Subject: mail.subject ?? "",
  };
  const normalize = (text: string) => oneLine(text).slice(0, SHOWN_CHARS).toWellFormed();
  return {
    envelope,
    from: (authors.length === 1 && authors[0]?.address?.toLowerCase()) || null,
    subject: normalize(shown.Subject),
    shown: Object.fromEntries(Object.entries(shown).map(([name, value]) => [name, normalize(value)])),
    id: bracketed(
      mail.messageId || `${sha256((mail.date ?? "") + shown.Subject + sha256(raw.subarray(bodyAt)))}@invalid`,
    ),
    ancestors: idsIn(`${mail.references ?? ""} ${mail.inReplyTo ?? ""}`),
    headers: mail.headers,
  };
}

export async function readBody(raw: Buffer): Promise<Body> {
  const { text, html = "", attachments } = await parse(raw);
  if (attachments.length > MAX_ATTACHMENTS)
    throw new HoldfastError("too_large", `The mail has more than ${MAX_ATTACHMENTS} attachments. Send them in parts.`);
  const bodyText = text?.trim() ? text.slice(0, BODY_CHARS) : await textOf(html);
  return {
    text: bodyText.replaceAll("\r\n", "\n").trim(),
    attachments: attachments.map(({ filename, mimeType, content }) => ({
      name: filename ?? "attachment",
      type: oneLine(mimeType).slice(0, 100),
      bytes: typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content),
    })),
  };
}

async function parse(raw: Uint8Array): Promise<Email> {
  const { default: PostalMime } = await import("postal-mime");
  return PostalMime.parse(raw, OPTIONS).catch((error: unknown) => {
    throw new HoldfastError("invalid_request", `The mail cannot be read: ${messageOf(error)}.`);
  });
}

async function textOf(html: string): Promise<string> {
  const { convertHtml } = await loadHtml();
  const { markdown, isCut } = convertHtml(html.slice(0, BODY_CHARS));
  const note = isCut || html.length > BODY_CHARS ? "\n[The rest is left out: the mail's HTML is too long.]" : "";
  return markdown + note;
}

/** Display names are quoted, so that one which looks like an address cannot be mistaken for one. */
function formatAddresses(addresses: Address[] = []): string {
  return addresses
    .flatMap((entry) => entry.group ?? entry)
    .map(({ name, address }) => (name ? `${JSON.stringify(name.slice(0, 200))} <${address}>` : address))
    .join(", ");
}
