import type { Header } from "postal-mime";
import { KIB } from "../../contract/limits.ts";

/** Far more than any mail program writes. */
export const HEAD_BYTES = 256 * KIB;

/** A thread's first ids and its latest are enough to place a mail, and a header to send holds 2 KiB. */
const IDS_KEPT = 12;
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;

export interface Envelope {
  from: string;
  to: string;
}

/** What decides whether a mail is heard. */
export interface Head {
  envelope: Envelope;
  /** The address in From, in lower case. Null unless it has exactly one. */
  from: string | null;
  subject: string;
  /** As the model is shown them, by name. */
  shown: Record<string, string>;
  /** Its Message-ID, or one made from its content. */
  id: string;
  /** The ids of the mails before it in its thread, oldest first. */
  ancestors: string[];
  headers: Header[];
}

export interface Body {
  text: string;
  attachments: { name: string; type: string; bytes: Uint8Array }[];
}

/** Returns why the mail cannot be shown to come from `domain`, or undefined if it can. */
export type Authenticate = (domain: string) => Promise<string | undefined>;

export function idsIn(text: string): string[] {
  const ids = [...new Set(text.match(MESSAGE_ID))];
  return ids.filter((_, index) => index === 0 || index > ids.length - IDS_KEPT);
}

/** Senders do leave the brackets out, which those who answer them put in. */
export const bracketed = (id: string): string => idsIn(id)[0] ?? `<${id.trim()}>`;

export const domainOf = (address: string): string => address.slice(address.lastIndexOf("@") + 1).toLowerCase();

/** The agent that an address names: its local part, less any +tag. */
export const agentNameOf = (address: string): string => address.split(/[+@]/, 1).join().toLowerCase();
