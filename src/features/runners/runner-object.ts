import { DurableObject } from "cloudflare:workers";
import type { Offer, RunnerCall } from "../../contract/runners.ts";
import { MIGRATIONS, StoreRpc } from "../../storage/backup/object-store.ts";
import { formatOf, latestFormat, refuseNewer } from "../../storage/format.ts";
import { agentOf, type Env, ledgerOf } from "../../worker/env.ts";
import { type Holder, stillHolds } from "../runners/claims.ts";
import { connect, describeRunner, forgetRunner, issueTicket, type Station } from "../runners/connect.ts";
import { Records } from "../runners/records.ts";
import { type Asker, placeCall, prepareCall, standingOf } from "../runners/serve.ts";
import { Line } from "./connection.ts";
import { enrol } from "./registry.ts";

/** One runner's name: who holds it, the tools that it last offered, and its hibernating WebSocket. */
export class Runner extends DurableObject<Env> {
  readonly #station: Station;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    refuseNewer(`The storage of runner ${ctx.id.name}`, formatOf(ctx.storage.sql), latestFormat(MIGRATIONS.runner));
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
        stillHolds: (credential) => stillHolds(credential, ledgerOf(env), env.HOLDFAST_ADMIN_TOKEN),
      }),
      wake(agent, runs) {
        agentOf(env, agent)
          .wake(runs)
          .catch(() => {});
      },
    };
  }

  // From the runner

  issueTicket(holder: Holder, offer: Offer) {
    return issueTicket(this.#station, holder, offer);
  }

  override fetch(request: Request): Response {
    return connect(this.#station, request);
  }

  override webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): void {
    this.#station.line.receive(socket, data);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#station.line.closed(socket);
  }

  override webSocketError(socket: WebSocket): void {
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
    return new StoreRpc(this.ctx, { kind: "runner" });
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
