import { eq } from "drizzle-orm";
import type { PageQuery } from "../../contract/fields.ts";
import type { TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { type ObjectOptions, type Platform, PlatformObject } from "../../core/index.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import type { Tally } from "../../storage/backup/tally.ts";
import { isSealed, refuseSealed } from "../../storage/format.ts";
import { type WiredTeam, wireTeam } from "./create-deps.ts";
import { noSuchTeam, type TeamDeps } from "./deps.ts";
import { deliver } from "./lanes.ts";
import { listMessages } from "./log.ts";
import type { TeamMessage, Ticket } from "./messages.ts";
import { chainRuns, deliveries, lanes } from "./object-schema.ts";
import {
  changeAsMember,
  checkTemplate,
  type MemberChange,
  makeWorker,
  statusFor,
  type WorkerOrder,
} from "./privileged.ts";
import { admit, receive } from "./receive.ts";
import { change, define, eraseTeam, tidy } from "./revise.ts";
import { post, type Seated, send } from "./send.ts";
import { cancelChain, chainOf, listChains, listVersions, readChain, viewOfTeam } from "./views.ts";

const NAME = "name";

/** One team: its members and edges, its channels' logs, the deliveries still owed, and the chains that began in it. */
export class TeamObject extends PlatformObject {
  #wired: WiredTeam | undefined;

  constructor(options: ObjectOptions) {
    super(options);
    const { ctx } = options;
    const name = ctx.storage.kv.get<string>(NAME);
    if (name !== undefined && !isSealed(ctx.storage.kv)) this.#open(name).poke();
  }

  alarm(): void {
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
      const deps = this.#open(name);
      deps.poke();
      return settleTeam(deps);
    };
    return objectStore({ ctx: this.ctx, migrations: this.migrations, settle });
  }

  get #desk(): TeamDeps {
    if (this.#wired) return this.#wired.desk;
    refuseSealed(this.ctx.storage.kv);
    throw noSuchTeam(this.ctx.id.name ?? "of that name");
  }

  /** Storage is made only here, so that asking after teams that do not exist leaves nothing behind. */
  #open(name: string): TeamDeps {
    this.#wired ??= wireTeam(this, name);
    return this.#wired.desk;
  }
}

export const teamOf = (platform: Platform, name: string) => platform.object<TeamObject>("Team", name);

/** The messages stay in their channels' logs. */
function settleTeam({ db, outbox }: TeamDeps): Partial<Tally> {
  const owed = db.delete(deliveries).returning({ message: deliveries.message }).all().length;
  db.delete(lanes).run();
  db.update(chainRuns).set({ status: "cancelled" }).where(eq(chainRuns.status, "running")).run();
  return { droppedMessages: owed + outbox.dropAfterRestore() };
}
