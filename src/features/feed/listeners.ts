import { inArray } from "drizzle-orm";
import * as z from "zod";
import { FeedFilter } from "../../contract/feed.ts";
import { type Ledger, tokens } from "../../core/index.ts";
import { passes } from "./filter.ts";

/** Also what one D1 statement can bind, so one query checks every listener's token. */
export const MAX_LISTENERS = 100;
/** No event is sent on a check of the tokens that is older than this. */
const RECHECK_MS = 2000;
/** A client may hear of a close only when the connection ends, much later, so it is told in a message first. */
const REVOKED = { message: JSON.stringify({ event: "token.revoked" }), code: 4401 };
/** The first token is no row. It changes only with a deploy, which closes every socket. */
const ADMIN_ID = "admin";

const Attachment = z.object({ tokenId: z.string(), filter: FeedFilter });

const tokenOf = (socket: WebSocket) => Attachment.parse(socket.deserializeAttachment()).tokenId;

export function framesFor(socket: WebSocket, frames: string[]): string[] {
  const { filter } = Attachment.parse(socket.deserializeAttachment());
  return Object.keys(filter).length === 0 ? frames : frames.filter((frame) => passes(JSON.parse(frame), filter));
}

interface Options {
  sockets(): WebSocket[];
  ledger(): Ledger;
  now(): number;
}

/**
 * Who may hear what. A socket carries only its filter and its token's id, since a list of agents may not fit an attachment,
 * so all else is read from the ledger, and read again after hibernation.
 */
export class Listeners {
  readonly #options: Options;
  #checked: { at: number; agentsByToken: Promise<Map<string, string[] | null>> } | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  add(socket: WebSocket, tokenId: string, filter: FeedFilter): void {
    socket.serializeAttachment({ tokenId, filter });
    this.#checked = undefined;
  }

  /** The open sockets that may hear of this agent. */
  async of(agent: string): Promise<WebSocket[]> {
    const sockets = this.#open();
    if (sockets.length === 0) return [];
    const agentsByToken = await this.check();
    return sockets.filter((socket) => {
      const agents = agentsByToken.get(tokenOf(socket));
      return socket.readyState === WebSocket.OPEN && (agents === null || agents?.includes(agent));
    });
  }

  /** Closes the sockets of revoked tokens, and gives the agents that each other token is confined to. */
  check(): Promise<Map<string, string[] | null>> {
    const at = this.#options.now();
    if (!this.#checked || at - this.#checked.at > RECHECK_MS) this.#checked = { at, agentsByToken: this.#read() };
    return this.#checked.agentsByToken;
  }

  #open(): WebSocket[] {
    return this.#options.sockets().filter((socket) => socket.readyState === WebSocket.OPEN);
  }

  async #read(): Promise<Map<string, string[] | null>> {
    const sockets = this.#open();
    const ids = [...new Set(sockets.map(tokenOf))].filter((id) => id !== ADMIN_ID);
    const columns = { id: tokens.id, agents: tokens.agents };
    const rows =
      ids.length === 0 ? [] : await this.#options.ledger().select(columns).from(tokens).where(inArray(tokens.id, ids));

    const agentsByToken = new Map(rows.map(({ id, agents }) => [id, agents])).set(ADMIN_ID, null);
    for (const socket of sockets) {
      if (agentsByToken.has(tokenOf(socket)) || socket.readyState !== WebSocket.OPEN) continue;
      socket.send(REVOKED.message);
      socket.close(REVOKED.code, "This token has been revoked.");
    }
    return agentsByToken;
  }
}
