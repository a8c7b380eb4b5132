import { randomBytes } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import { HoldfastError, HTTP_STATUS_BY_CODE } from "../../contract/errors.ts";
import {
  type CallResult,
  type Offer,
  RUNNER_LIMITS,
  RUNNER_PROTOCOL,
  type Runner,
  type RunnerCall,
  type Ticket,
} from "../../contract/runners.ts";
import { agentOf, type ObjectOptions, type Platform, PlatformObject } from "../../core/index.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import { assertKnownFormat, formatOf, latestFormat } from "../../storage/format.ts";
import { derivedId, ownerOf, sha256 } from "../../storage/ids.ts";
import { isoTime } from "../../storage/paging.ts";
import { checkClaim, type Holder, serves } from "./claims.ts";
import { RunnerConnection } from "./connection.ts";
import { type ListedTool, openRecords } from "./records.ts";

const TICKET_MS = 60_000;

/** A namespace cannot be listed, so one object, with a name that no runner can have, stores the names of the others. */
export const REGISTRY = "(register)";

/** A runner's status, as one agent sees it. */
export type RunnerStatus =
  { kind: "unknown" } | { kind: "confined" } | { kind: "known"; connected: boolean; tools: ListedTool[] };

/** One runner's name: who holds it, the tools that it last offered, and its hibernating WebSocket. */
export class RunnerObject extends PlatformObject {
  readonly #records = openRecords(this.ctx.storage.kv);
  readonly #connection = new RunnerConnection(this, this.#records);

  constructor(options: ObjectOptions) {
    super(options);
    const { ctx } = options;
    assertKnownFormat(`The storage of runner ${ctx.id.name}`, formatOf(ctx.storage.sql), latestFormat(this.migrations));
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  // From the runner

  /**
   * The standard WebSocket can neither send a header nor read an error response. So a runner first makes a plain
   * request, which can fail with a message, and then opens its socket with the ticket.
   */
  async issueTicket(holder: Holder, { tools, heartbeat_s }: Offer): Promise<Ticket> {
    await this.#connection.check();
    const held = this.#records.get("claim")?.holder;
    if (held) checkClaim(holder.agents, { agents: held.agents, connected: this.#connection.isOpen });

    const ticket = randomBytes(32).toString("hex");
    const listed = tools.map((tool) => ({ ...tool, revision: derivedId(stringify(tool)) }));
    this.#records.put("ticket", {
      hash: sha256(ticket),
      expiresAt: Date.now() + TICKET_MS,
      claim: { holder, tools: listed, heartbeatS: heartbeat_s },
    });
    return { ticket, heartbeat_s, max_output_chars: RUNNER_LIMITS.outputChars };
  }

  fetch(request: Request): Response {
    const presented = /\bticket\.(\w+)/.exec(request.headers.get("sec-websocket-protocol") ?? "")?.[1] ?? "";
    const ticket = this.#records.get("ticket");
    if (ticket?.hash !== sha256(presented) || ticket.expiresAt < Date.now()) {
      const error = { code: "unauthorized", message: "This ticket is unknown, used or expired. Ask for another." };
      return Response.json({ error }, { status: HTTP_STATUS_BY_CODE.unauthorized });
    }
    // The claim is still valid: another connection would have needed a later ticket, which replaces this one.
    this.#records.delete("ticket");

    const { 0: client, 1: server } = new WebSocketPair();
    this.#connection.accept(server, ticket.claim);
    const waiting = this.#records.members("waiting");
    for (const run of waiting) this.#records.remove("waiting", run);
    // A lost call is harmless, since a waiting run also polls.
    for (const [agent, runs] of Map.groupBy(waiting, ownerOf))
      agentOf(this.platform, agent)
        .wake(runs)
        .catch(() => {});
    return new Response(null, {
      status: 101,
      webSocket: client,
      headers: { "sec-websocket-protocol": RUNNER_PROTOCOL },
    });
  }

  webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): void {
    this.#connection.receive(socket, data);
  }

  webSocketClose(socket: WebSocket): void {
    this.#connection.closed(socket);
  }

  webSocketError(socket: WebSocket): void {
    this.#connection.closed(socket);
  }

  // From agents

  /** Reads only storage, since a run's start waits for it. */
  standing(agent: string): RunnerStatus {
    const claim = this.#records.get("claim");
    if (!claim) return { kind: "unknown" };
    if (!serves(claim.holder.agents, agent)) return { kind: "confined" };
    this.#records.add("users", agent);
    return { kind: "known", connected: this.#connection.isOpen, tools: claim.tools };
  }

  /** Checks the connection just before a call. If there is none and the run `waits`, it is woken on the next connect. */
  async prepare({ agent, runId, waits }: { agent: string; runId: string; waits: boolean }): Promise<RunnerStatus> {
    await this.#connection.check();
    const status = this.standing(agent);
    if (status.kind === "known" && !status.connected && waits) this.#records.add("waiting", runId);
    else this.#records.remove("waiting", runId);
    return status;
  }

  /** Sends the call only to the tool revision that was approved. It awaits nothing first, so no cancel can overtake it. */
  async place(call: RunnerCall, revision: string): Promise<CallResult> {
    const claim = this.#records.get("claim");
    const isOffered = claim?.tools.some((tool) => tool.name === call.tool && tool.revision === revision);
    if (claim && isOffered && this.#connection.isOpen && serves(claim.holder.agents, call.agent))
      return this.#connection.call(call, claim);
    return { status: "error", output: "The runner left or changed just before this call, so nothing ran. Try again." };
  }

  cancel(id: string, why: string): void {
    this.#connection.cancel(id, why);
  }

  // From the API

  /** Returns null for a runner that has never connected. */
  async describe(): Promise<Omit<Runner, "name"> | null> {
    await this.#connection.check();
    const [claim, presence] = [this.#records.get("claim"), this.#records.get("presence")];
    if (!claim || !presence) return null;
    return {
      connected: this.#connection.isOpen,
      since: isoTime(presence.since),
      connected_by: claim.holder.actor,
      agents: claim.holder.agents,
      used_by: this.#records.members("users"),
      tools: claim.tools.map(({ name, description, tier }) => ({ name, description, tier })),
    };
  }

  async forget(): Promise<void> {
    await this.#connection.check();
    if (this.#connection.isOpen)
      throw new HoldfastError("conflict", "This runner is connected. Stop it, or revoke its token, first.");
    this.#records.clear();
  }

  get store() {
    return objectStore(this);
  }

  // As the registry

  names(): string[] {
    return this.#records.members("names");
  }

  /** Registers a name. */
  enrol(name: string): void {
    const names = this.names();
    if (names.length >= RUNNER_LIMITS.runners && !names.includes(name)) {
      const message = `There are ${RUNNER_LIMITS.runners} runners, which is the most. Free a name with \`holdfast runner forget\`.`;
      throw new HoldfastError("too_large", message);
    }
    this.#records.add("names", name);
  }

  /** Unregisters a name. */
  strike(name: string): void {
    this.#records.remove("names", name);
  }
}

export const runnerOf = (platform: Platform, name: string) => platform.object<RunnerObject>("Runner", name);
