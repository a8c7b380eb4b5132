import type { Header } from "postal-mime";
import { KIB } from "../../contract/limits.ts";

/** Far more than any mail program writes. */
export const HEAD_BYTES = 256 * KIB;

/** The first id and the latest few identify a thread, and an outgoing header holds only 2 KiB. */
const MAX_THREAD_IDS = 12;
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;

export interface Envelope {
  from: string;
  to: string;
}

/** The parts of a mail that decide whether it is accepted. */
export interface Head {
  envelope: Envelope;
  /** The address in From, in lower case. Null unless it has exactly one. */
  from: string | null;
  subject: string;
  /** The headers that the model sees, by name. */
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
  return ids.filter((_, index) => index === 0 || index > ids.length - MAX_THREAD_IDS);
}

/** Some senders omit the angle brackets, which replies then add. */
export const bracketed = (id: string): string => idsIn(id)[0] ?? `<${id.trim()}>`;

export const domainOf = (address: string): string => address.slice(address.lastIndexOf("@") + 1).toLowerCase();

/** The agent that an address names: its local part, without any +tag. */
export const agentNameOf = (address: string): string => address.split(/[+@]/, 1).join().toLowerCase();
