import type { Offer, RunnerCall } from "../../contract/runners.ts";
import { agentOf, type ObjectOptions, type Platform, PlatformObject } from "../../core/index.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import { formatOf, latestFormat, refuseNewer } from "../../storage/format.ts";
import { type Holder, stillHolds } from "./claims.ts";
import { connect, describeRunner, forgetRunner, issueTicket, type Station } from "./connect.ts";
import { Line } from "./connection.ts";
import { Records } from "./records.ts";
import { enrol } from "./registry.ts";
import { type Asker, placeCall, prepareCall, standingOf } from "./serve.ts";

/** One runner's name: who holds it, the tools that it last offered, and its hibernating WebSocket. */
export class RunnerObject extends PlatformObject {
  readonly #station: Station;

  constructor(options: ObjectOptions) {
    super(options);
    const { ctx, platform } = options;
    refuseNewer(`The storage of runner ${ctx.id.name}`, formatOf(ctx.storage.sql), latestFormat(this.migrations));
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    const records = new Records(ctx.storage.kv);
    const now = Date.now;
    this.#station = {
      records,
      now,
      line: new Line({
        sockets: ctx,
        records,
        now,
        stillHolds: (credential) => stillHolds(credential, platform.ledger, platform.adminToken),
      }),
      wake(agent, runs) {
        agentOf(platform, agent)
          .wake(runs)
          .catch(() => {});
      },
    };
  }

  // From the runner

  issueTicket(holder: Holder, offer: Offer) {
    return issueTicket(this.#station, holder, offer);
  }

  fetch(request: Request): Response {
    return connect(this.#station, request);
  }

  webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): void {
    this.#station.line.receive(socket, data);
  }

  webSocketClose(socket: WebSocket): void {
    this.#station.line.closed(socket);
  }

  webSocketError(socket: WebSocket): void {
    this.#station.line.closed(socket);
  }

  // From agents

  standing(agent: string) {
    return standingOf(this.#station, agent);
  }

  prepare(asker: Asker) {
    return prepareCall(this.#station, asker);
  }

  place(call: RunnerCall, revision: string) {
    return placeCall(this.#station, call, revision);
  }

  cancel(id: string, why: string): void {
    this.#station.line.cancel(id, why);
  }

  // From the API

  describe() {
    return describeRunner(this.#station);
  }

  forget() {
    return forgetRunner(this.#station);
  }

  get store() {
    return objectStore(this);
  }

  // As the register

  names(): string[] {
    return this.#station.records.members("names");
  }

  enrol(name: string): void {
    enrol(this.#station.records, name);
  }

  strike(name: string): void {
    this.#station.records.remove("names", name);
  }
}

export const runnerOf = (platform: Platform, name: string) => platform.object<RunnerObject>("Runner", name);
