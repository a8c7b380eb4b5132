import { inArray } from "drizzle-orm";
import * as z from "zod";
import { FeedFilter } from "../../contract/feed.ts";
import { type Platform, PlatformObject, tokens } from "../../core/index.ts";
import { matchesFilter } from "./frames.ts";

/** Also the number of values that a D1 statement can bind, so one query checks every listener's token. */
export const MAX_LISTENERS = 100;
/** Tokens are checked again before an event is sent if the last check is older than this. */
const RECHECK_MS = 2000;
/** A client may see a close only when the connection ends, much later, so it is sent a message first. */
const REVOKED = { message: JSON.stringify({ event: "token.revoked" }), code: 4401 };
/** The admin token has no row. It changes only with a deploy, which closes every socket. */
const ADMIN_ID = "admin";

/** A token's list of agents may not fit an attachment, so it is read from the ledger, and again after hibernation. */
const Attachment = z.object({ tokenId: z.string(), filter: FeedFilter });

/** The agents that each token is confined to, or null for all. */
type AgentsByToken = Map<string, string[] | null>;

const attachmentOf = (socket: WebSocket) => Attachment.parse(socket.deserializeAttachment());
const isOpen = (socket: WebSocket) => socket.readyState === WebSocket.OPEN;

/** Holds the WebSockets of `GET /v1/events`, and hibernates between events. It stores nothing. */
export class Feed extends PlatformObject {
  #lastCheck: { at: number; agentsByToken: Promise<AgentsByToken> } | undefined;

  /** Called only by the Worker, which has checked the token that `?token_id=` names. */
  fetch(request: Request): Response {
    if (this.ctx.getWebSockets().length >= MAX_LISTENERS) return new Response(null, { status: 429 });
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    // The platform answers these, so a client's heartbeat does not wake the object.
    this.ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    const { searchParams } = new URL(request.url);
    const filter = JSON.parse(searchParams.get("filter") ?? "{}");
    server.serializeAttachment({ tokenId: searchParams.get("token_id") ?? "", filter });
    this.#lastCheck = undefined;
    return new Response(null, { status: 101, webSocket: client });
  }

  webSocketMessage(socket: WebSocket): void {
    socket.close(1003, 'The feed accepts no message except "ping".');
  }

  webSocketClose(socket: WebSocket): void {
    socket.close();
  }

  async hasListeners(agent: string): Promise<boolean> {
    return (await this.#listenersOf(agent)).length > 0;
  }

  /** Returns whether anyone was listening. */
  async publish(agent: string, frames: string[]): Promise<boolean> {
    const sockets = await this.#listenersOf(agent);
    for (const socket of sockets) for (const frame of framesFor(socket, frames)) socket.send(frame);
    return sockets.length > 0;
  }

  /** From the Cron Trigger, so that a revoked token's socket closes even when no event comes. */
  async sweep(): Promise<void> {
    await this.#checkTokens();
  }

  /** The open sockets whose token may read this agent. */
  async #listenersOf(agent: string): Promise<WebSocket[]> {
    const sockets = this.ctx.getWebSockets().filter(isOpen);
    if (sockets.length === 0) return [];
    const agentsByToken = await this.#checkTokens();
    return sockets.filter((socket) => {
      const agents = agentsByToken.get(attachmentOf(socket).tokenId);
      return isOpen(socket) && (agents === null || agents?.includes(agent));
    });
  }

  #checkTokens(): Promise<AgentsByToken> {
    const at = Date.now();
    if (!this.#lastCheck || at - this.#lastCheck.at > RECHECK_MS)
      this.#lastCheck = { at, agentsByToken: this.#closeRevoked() };
    return this.#lastCheck.agentsByToken;
  }

  /** Closes the sockets of revoked tokens, and returns the other tokens. */
  async #closeRevoked(): Promise<AgentsByToken> {
    const sockets = this.ctx.getWebSockets().filter(isOpen);
    const ids = [...new Set(sockets.map((socket) => attachmentOf(socket).tokenId))].filter((id) => id !== ADMIN_ID);
    const columns = { id: tokens.id, agents: tokens.agents };
    const rows =
      ids.length === 0 ? [] : await this.platform.ledger.select(columns).from(tokens).where(inArray(tokens.id, ids));
    const agentsByToken = new Map(rows.map(({ id, agents }) => [id, agents])).set(ADMIN_ID, null);
    for (const socket of sockets) {
      if (agentsByToken.has(attachmentOf(socket).tokenId) || !isOpen(socket)) continue;
      socket.send(REVOKED.message);
      socket.close(REVOKED.code, "This token has been revoked.");
    }
    return agentsByToken;
  }
}

function framesFor(socket: WebSocket, frames: string[]): string[] {
  const { filter } = attachmentOf(socket);
  return Object.keys(filter).length === 0 ? frames : frames.filter((frame) => matchesFilter(JSON.parse(frame), filter));
}

export const feedOf = (platform: Platform) => platform.object<Feed>("Feed", "feed");
