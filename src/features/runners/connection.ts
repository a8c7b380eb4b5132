import { messageOf } from "../../contract/errors.ts";
import { type CallResult, FromRunner, RUNNER_LIMITS, type RunnerCall, type ToRunner } from "../../contract/runners.ts";
import type { ObjectOptions } from "../../core/index.ts";
import { randomId } from "../../storage/ids.ts";
import { isCredentialValid } from "./claims.ts";
import type { Claim, Records } from "./records.ts";

/** A runner that has missed this many heartbeats is disconnected. */
const MAX_MISSED_HEARTBEATS = 3;
/** The first close code that is reserved for applications. The close reason has the details. */
const CLOSE_CODE = 4000;

/**
 * A runner's single connection. The platform answers heartbeats, so an idle connection wakes nothing. Its heartbeat and
 * token are checked on each use, and on a timer only while a call is open.
 */
export class RunnerConnection {
  readonly #object: ObjectOptions;
  readonly #records: Records;
  /** The calls that the runner has yet to answer. They are not stored: whatever loses them also breaks the connection. */
  readonly #calls = new Map<string, { output: string; settle(result: CallResult): void }>();
  #receivedAt = 0;
  #checkTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(object: ObjectOptions, records: Records) {
    this.#object = object;
    this.#records = records;
  }

  get isOpen(): boolean {
    return this.#socket !== undefined;
  }

  accept(socket: WebSocket, claim: Claim): void {
    this.#drop("another runner took its name");
    const connection = randomId();
    this.#object.ctx.acceptWebSocket(socket, [connection]);
    this.#records.put("claim", claim);
    this.#records.put("presence", { connection, since: Date.now() });
  }

  /** Drops a connection that has gone silent or whose token is revoked. */
  async check(): Promise<void> {
    const { ctx, platform } = this.#object;
    const [socket, claim, presence] = [this.#socket, this.#records.get("claim"), this.#records.get("presence")];
    if (!socket || !claim || !presence) return this.#drop("its connection broke");

    const heartbeatAt = ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? 0;
    const silenceMs = Date.now() - Math.max(presence.since, heartbeatAt, this.#receivedAt);
    if (silenceMs > MAX_MISSED_HEARTBEATS * claim.heartbeatS * 1000) return this.#drop("its heartbeat stopped");
    if (!(await isCredentialValid(claim.holder.credential, platform))) this.closed(socket, "its token was revoked");
  }

  call(call: RunnerCall, { heartbeatS }: Claim): Promise<CallResult> {
    const result = new Promise<CallResult>((settle) => this.#calls.set(call.id, { output: "", settle }));
    this.#send({ type: "call", ...call });
    this.#scheduleCheck(heartbeatS * 1000);
    return result;
  }

  cancel(id: string, why: string): void {
    if (this.#endCall(id, { status: "unknown", output: why })) this.#send({ type: "cancel", id });
  }

  receive(socket: WebSocket, data: string | ArrayBuffer): void {
    if (socket !== this.#socket) return;
    const message = parse(data);
    if (!message) {
      this.#drop("it sent an invalid message");
      return;
    }
    this.#receivedAt = Date.now();
    // A message about a call that has ended, as after a cancel, is dropped.
    const call = this.#calls.get(message.id);
    if (call && message.type === "end") this.#endCall(message.id, { status: message.status, output: call.output });
    if (call && message.type === "output")
      call.output += message.text.slice(0, RUNNER_LIMITS.outputChars - call.output.length);
    // The runner's pings queue behind a long output, so it needs a pong to know that the connection is alive.
    if (message.type === "output") socket.send("pong");
  }

  closed(socket: WebSocket, reason = "its connection broke"): void {
    const current = this.#socket;
    if (!current || current === socket) this.#drop(reason);
  }

  get #socket(): WebSocket | undefined {
    const connection = this.#records.get("presence")?.connection;
    return connection ? this.#object.ctx.getWebSockets(connection)[0] : undefined;
  }

  /** Returns false if the call had already ended. */
  #endCall(id: string, result: CallResult): boolean {
    this.#calls.get(id)?.settle(result);
    return this.#calls.delete(id);
  }

  #send(message: ToRunner): void {
    try {
      this.#socket?.send(JSON.stringify(message));
    } catch {
      this.#drop("its connection broke");
    }
  }

  #drop(reason: string): void {
    if (!this.#records.get("presence")?.connection) return;
    const socket = this.#socket;
    this.#records.put("presence", { connection: null, since: Date.now() });
    const output = `The runner was lost during this call: ${reason}.`;
    for (const id of this.#calls.keys()) this.#endCall(id, { status: "unknown", output });
    try {
      // A client sees a close only once the TCP connection ends, which can be ten seconds later.
      socket?.send(JSON.stringify({ type: "drop", reason } satisfies ToRunner));
      socket?.close(CLOSE_CODE, reason);
    } catch {
      // The other end closed it first.
    }
  }

  #scheduleCheck(everyMs: number): void {
    if (this.#calls.size === 0) return;
    this.#checkTimer ??= setTimeout(async () => {
      await this.check().catch((error) => console.warn({ event: "runner.unchecked", error: messageOf(error) }));
      this.#checkTimer = undefined;
      this.#scheduleCheck(everyMs);
    }, everyMs);
  }
}

function parse(data: string | ArrayBuffer): FromRunner | undefined {
  try {
    return typeof data === "string" ? FromRunner.parse(JSON.parse(data)) : undefined;
  } catch {
    return undefined;
  }
}
