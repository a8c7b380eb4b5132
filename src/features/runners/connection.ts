import { messageOf } from "../../contract/errors.ts";
import { type CallResult, FromRunner, type RunnerCall, type ToRunner } from "../../contract/runners.ts";
import { randomId } from "../../storage/ids.ts";
import { OpenCalls } from "./calls.ts";
import type { Claim, Records } from "./records.ts";

/** A runner that has missed this many heartbeats is away. */
const MISSED_BEATS = 3;
/** The first of the close codes that are left to applications. The reason says the rest. */
const CLOSE_CODE = 4000;

export interface LineOptions {
  sockets: Pick<DurableObjectState, "acceptWebSocket" | "getWebSockets" | "getWebSocketAutoResponseTimestamp">;
  records: Records;
  now(): number;
  stillHolds(credential: string): Promise<boolean>;
}

/**
 * A runner's one connection. The platform answers its heartbeats, so an idle one wakes nothing: its silence and its
 * token are checked whenever it is needed, and by a timer only while a call is open.
 */
export class Line {
  readonly #options: LineOptions;
  readonly #calls = new OpenCalls();
  #heardAt = 0;
  #watch: ReturnType<typeof setTimeout> | undefined;

  constructor(options: LineOptions) {
    this.#options = options;
  }

  get isOpen(): boolean {
    return this.#socket !== undefined;
  }

  accept(socket: WebSocket, claim: Claim): void {
    const { sockets, records, now } = this.#options;
    this.#drop("another runner took its name");
    const connection = randomId();
    sockets.acceptWebSocket(socket, [connection]);
    records.put("claim", claim);
    records.put("presence", { connection, since: now() });
  }

  /** Drops a connection that has gone silent or whose token is revoked. */
  async check(): Promise<void> {
    const { sockets, records, now, stillHolds } = this.#options;
    const [socket, claim, presence] = [this.#socket, records.get("claim"), records.get("presence")];
    if (!socket || !claim || !presence) return this.#drop("its connection broke");

    const beatAt = sockets.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? 0;
    const silenceMs = now() - Math.max(presence.since, beatAt, this.#heardAt);
    if (silenceMs > MISSED_BEATS * claim.heartbeatS * 1000) return this.#drop("its heartbeat stopped");
    if (!(await stillHolds(claim.holder.credential))) this.closed(socket, "its token was revoked");
  }

  call(call: RunnerCall, { heartbeatS }: Claim): Promise<CallResult> {
    const result = this.#calls.open(call.id);
    this.#send({ type: "call", ...call });
    this.#keepWatch(heartbeatS * 1000);
    return result;
  }

  cancel(id: string, why: string): void {
    if (this.#calls.end(id, { status: "unknown", output: why })) {
      this.#send({ type: "cancel", id });
    }
  }

  receive(socket: WebSocket, data: string | ArrayBuffer): void {
    if (socket !== this.#socket) return;
    const message = parse(data);
    if (!message) {
      this.#drop("it sent a message that is not of the protocol");
      return;
    }
    this.#heardAt = this.#options.now();
    this.#calls.receive(message);
    // The runner's own pings are stuck behind a long output, and it must not take that for silence.
    if (message.type === "output") socket.send("pong");
  }

  closed(socket: WebSocket, reason = "its connection broke"): void {
    const current = this.#socket;
    if (!current || current === socket) this.#drop(reason);
  }

  get #socket(): WebSocket | undefined {
    const connection = this.#options.records.get("presence")?.connection;
    return connection ? this.#options.sockets.getWebSockets(connection)[0] : undefined;
  }

  #send(message: ToRunner): void {
    try {
      this.#socket?.send(JSON.stringify(message));
    } catch {
      this.#drop("its connection broke");
    }
  }

  #drop(reason: string): void {
    const { records, now } = this.#options;
    if (!records.get("presence")?.connection) return;
    const socket = this.#socket;
    records.put("presence", { connection: null, since: now() });
    this.#calls.endAll({ status: "unknown", output: `The runner was lost during this call: ${reason}.` });
    try {
      // A client hears of a close only once the TCP connection ends, which can be ten seconds later.
      socket?.send(JSON.stringify({ type: "drop", reason } satisfies ToRunner));
      socket?.close(CLOSE_CODE, reason);
    } catch {
      // The other end closed it first.
    }
  }

  #keepWatch(everyMs: number): void {
    if (this.#calls.size === 0) return;
    this.#watch ??= setTimeout(async () => {
      await this.check().catch((error) => console.warn({ event: "runner.unchecked", error: messageOf(error) }));
      this.#watch = undefined;
      this.#keepWatch(everyMs);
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
