import { DurableObject } from "cloudflare:workers";
import type { PageQuery } from "../../contract/fields.ts";
import type { TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { StoreRpc } from "../../storage/backup/object-store.ts";
import { isSealed, refuseSealed } from "../../storage/format.ts";
import type { Env } from "../../worker/env.ts";
import { settleTeam } from "../backup/settle.ts";
import { deliver } from "../teams/lanes.ts";
import { listMessages } from "../teams/log.ts";
import type { TeamMessage, Ticket } from "../teams/messages.ts";
import {
  changeAsMember,
  checkTemplate,
  type MemberChange,
  makeWorker,
  statusFor,
  type WorkerOrder,
} from "../teams/privileged.ts";
import { admit, receive } from "../teams/receive.ts";
import { change, define, eraseTeam, tidy } from "../teams/revise.ts";
import { post, type Seated, send } from "../teams/send.ts";
import { cancelChain, chainOf, listChains, listVersions, readChain, viewOfTeam } from "../teams/views.ts";
import { type WiredTeam, wireTeam } from "./create-deps.ts";
import { noSuchTeam, type TeamDeps } from "./deps.ts";

const NAME = "name";

/** One team: its members and edges, its channels' logs, the deliveries still owed, and the chains that began in it. */
export class Team extends DurableObject<Env> {
  #wired: WiredTeam | undefined;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    const name = ctx.storage.kv.get<string>(NAME);
    if (name !== undefined && !isSealed(ctx.storage.kv)) this.#open(name).poke();
  }

  override alarm(): void {
    this.#wired?.revive();
  }

  /** From the Cron Trigger, in case the alarm has been lost. */
  sweep(): void {
    if (this.#wired) tidy(this.#wired.desk);
    this.alarm();
  }

  // From the Worker

  define(name: string, definition: TeamDefinition, options: { author: string; reset: boolean; dryRun: boolean }) {
    if (!this.#wired) this.ctx.storage.kv.put(NAME, name);
    return define(this.#open(name), definition, options);
  }

  change(changes: TeamChange[], options: { author: string; baseVersion?: number }) {
    return change(this.#desk, changes, options);
  }

  erase(author: string) {
    return eraseTeam(this.#desk, author);
  }

  describe() {
    return viewOfTeam(this.#desk);
  }

  listVersions(query: PageQuery) {
    return listVersions(this.#desk, query);
  }

  post(channel: string, content: string, key: string | undefined) {
    return post(this.#desk, channel, content, key);
  }

  listMessages(channel: string, query: PageQuery) {
    return listMessages(this.#desk, channel, query);
  }

  listChains(query: PageQuery) {
    return listChains(this.#desk, query);
  }

  homeOf(chain: string): string {
    return chainOf(this.#desk, chain).home;
  }

  readChain(id: string) {
    return readChain(this.#desk, id);
  }

  cancelChain(id: string, actor: string) {
    return cancelChain(this.#desk, id, actor);
  }

  // From members' runs

  admit(ticket: Ticket) {
    return admit(this.#desk, ticket);
  }

  send(from: Seated, message: { channel: string; content: string; key: string }): void {
    send(this.#desk, from, message);
  }

  statusFor(from: Seated) {
    return statusFor(this.#desk, from);
  }

  changeAsMember(from: Seated, change: MemberChange, key: string) {
    return changeAsMember(this.#desk, from, change, key);
  }

  checkTemplate(from: Seated, template: string): void {
    checkTemplate(this.#desk, from, template);
  }

  makeWorker(from: Seated, request: WorkerOrder, key: string) {
    return makeWorker(this.#desk, from, request, key);
  }

  // From the Queue and other objects' outboxes

  async deliver(member: string): Promise<void> {
    if (this.#wired) await deliver(this.#wired.desk, member);
  }

  receive(messages: TeamMessage[]): void {
    for (const message of messages) receive(this.#desk, message);
  }

  get store() {
    const settle = () => {
      const name = this.ctx.storage.kv.get<string>(NAME);
      if (name === undefined) return {};
      const { db, poke } = this.#open(name);
      poke();
      return settleTeam(db);
    };
    return new StoreRpc(this.ctx, { kind: "team", settle });
  }

  get #desk(): TeamDeps {
    if (this.#wired) return this.#wired.desk;
    refuseSealed(this.ctx.storage.kv);
    throw noSuchTeam(this.ctx.id.name ?? "of that name");
  }

  /** Storage is made only here, so that asking after teams that do not exist leaves nothing behind. */
  #open(name: string): TeamDeps {
    this.#wired ??= wireTeam(this.ctx, this.env, name);
    return this.#wired.desk;
  }
}
