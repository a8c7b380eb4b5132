import { type Platform, PlatformObject } from "../../core/index.ts";
import { framesFor, Listeners, MAX_LISTENERS } from "./listeners.ts";
import type { FeedPort } from "./publisher.ts";

/** Holds the WebSockets of `GET /v1/events`, and hibernates between events. It stores nothing. */
export class Feed extends PlatformObject implements FeedPort {
  readonly #listeners = new Listeners({
    sockets: () => this.ctx.getWebSockets(),
    ledger: () => this.platform.ledger,
    now: Date.now,
  });

  /** From the Worker alone, which has checked the token that `?token_id=` names. */
  fetch(request: Request): Response {
    if (this.ctx.getWebSockets().length >= MAX_LISTENERS) return new Response(null, { status: 429 });
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server);
    // The platform answers these, so a client's heartbeat does not wake the object.
    this.ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    const { searchParams } = new URL(request.url);
    this.#listeners.add(server, searchParams.get("token_id") ?? "", JSON.parse(searchParams.get("filter") ?? "{}"));
    return new Response(null, { status: 101, webSocket: client });
  }

  webSocketMessage(socket: WebSocket): void {
    socket.close(1003, 'The feed takes no message but "ping".');
  }

  webSocketClose(socket: WebSocket): void {
    socket.close();
  }

  async hasListeners(agent: string): Promise<boolean> {
    return (await this.#listeners.of(agent)).length > 0;
  }

  async publish(agent: string, frames: string[]): Promise<boolean> {
    const sockets = await this.#listeners.of(agent);
    for (const socket of sockets) for (const frame of framesFor(socket, frames)) socket.send(frame);
    return sockets.length > 0;
  }

  /** From the Cron Trigger, so that a revoked token's socket closes even when no event comes. */
  async sweep(): Promise<void> {
    await this.#listeners.check();
  }
}

export const feedOf = (platform: Platform) => platform.object<Feed>("Feed", "feed");
