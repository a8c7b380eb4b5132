import { eq } from "drizzle-orm";
import type { PageQuery } from "../../contract/fields.ts";
import type { TeamChange, TeamDefinition } from "../../contract/teams.ts";
import { type ObjectOptions, type Platform, PlatformObject } from "../../core/index.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import type { Tally } from "../../storage/backup/tally.ts";
import { assertNotSealed, isSealed } from "../../storage/format.ts";
import { createTeam } from "./create-deps.ts";
import { noSuchTeam, type TeamDeps } from "./deps.ts";
import { deliver } from "./lanes.ts";
import { listMessages } from "./log.ts";
import type { ChainRun, TeamMessage } from "./messages.ts";
import { chainRuns, deliveries, lanes } from "./object-schema.ts";
import {
  changeAsMember,
  checkTemplate,
  type MemberChange,
  makeWorker,
  statusFor,
  type WorkerRequest,
} from "./privileged.ts";
import { admit, receive } from "./receive.ts";
import { change, cleanUp, define, eraseTeam } from "./revise.ts";
import { type MemberRun, post, send } from "./send.ts";
import { cancelChain, chainOf, listChains, listVersions, readChain, viewOfTeam } from "./views.ts";

const NAME = "name";

/** One team: its members and edges, its channels' logs, its pending deliveries, and the chains that began in it. */
export class TeamObject extends PlatformObject {
  #parts: ReturnType<typeof createTeam> | undefined;

  constructor(options: ObjectOptions) {
    super(options);
    const { ctx } = options;
    const name = ctx.storage.kv.get<string>(NAME);
    if (name !== undefined && !isSealed(ctx.storage.kv)) this.#open(name).scheduleWork();
  }

  alarm(): void {
    this.#parts?.restart();
  }

  /** From the Cron Trigger, in case the alarm has been lost. */
  sweep(): void {
    if (this.#parts) cleanUp(this.#parts.deps);
    this.alarm();
  }

  // From the Worker

  define(name: string, definition: TeamDefinition, options: { author: string; reset: boolean; dryRun: boolean }) {
    if (!this.#parts) this.ctx.storage.kv.put(NAME, name);
    return define(this.#open(name), definition, options);
  }

  change(changes: TeamChange[], options: { author: string; baseVersion?: number }) {
    return change(this.#deps, changes, options);
  }

  erase(author: string) {
    return eraseTeam(this.#deps, author);
  }

  describe() {
    return viewOfTeam(this.#deps);
  }

  listVersions(query: PageQuery) {
    return listVersions(this.#deps, query);
  }

  post(channel: string, content: string, key: string | undefined) {
    return post(this.#deps, channel, content, key);
  }

  listMessages(channel: string, query: PageQuery) {
    return listMessages(this.#deps, channel, query);
  }

  listChains(query: PageQuery) {
    return listChains(this.#deps, query);
  }

  homeOf(chain: string): string {
    return chainOf(this.#deps, chain).home;
  }

  readChain(id: string) {
    return readChain(this.#deps, id);
  }

  cancelChain(id: string, actor: string) {
    return cancelChain(this.#deps, id, actor);
  }

  // From members' runs

  admit(chainRun: ChainRun) {
    return admit(this.#deps, chainRun);
  }

  send(from: MemberRun, message: { channel: string; content: string; key: string }): void {
    send(this.#deps, from, message);
  }

  statusFor(from: MemberRun) {
    return statusFor(this.#deps, from);
  }

  changeAsMember(from: MemberRun, change: MemberChange, key: string) {
    return changeAsMember(this.#deps, from, change, key);
  }

  checkTemplate(from: MemberRun, template: string): void {
    checkTemplate(this.#deps, from, template);
  }

  makeWorker(from: MemberRun, request: WorkerRequest, key: string) {
    return makeWorker(this.#deps, from, request, key);
  }

  // From the Queue and other objects' outboxes

  async deliver(member: string): Promise<void> {
    if (this.#parts) await deliver(this.#parts.deps, member);
  }

  receive(messages: TeamMessage[]): void {
    for (const message of messages) receive(this.#deps, message);
  }

  get store() {
    const settle = () => {
      const name = this.ctx.storage.kv.get<string>(NAME);
      if (name === undefined) return {};
      const deps = this.#open(name);
      deps.scheduleWork();
      return resetAfterRestore(deps);
    };
    return objectStore({ ctx: this.ctx, migrations: this.migrations, settle });
  }

  get #deps(): TeamDeps {
    if (this.#parts) return this.#parts.deps;
    assertNotSealed(this.ctx.storage.kv);
    throw noSuchTeam(this.ctx.id.name ?? "of that name");
  }

  /** Only this creates storage, so that a request for a team that does not exist leaves nothing behind. */
  #open(name: string): TeamDeps {
    this.#parts ??= createTeam(this, name);
    return this.#parts.deps;
  }
}

export const teamOf = (platform: Platform, name: string) => platform.object<TeamObject>("Team", name);

/** The messages stay in their channels' logs. */
function resetAfterRestore({ db, outbox }: TeamDeps): Partial<Tally> {
  const pending = db.delete(deliveries).returning({ message: deliveries.message }).all().length;
  db.delete(lanes).run();
  db.update(chainRuns).set({ status: "cancelled" }).where(eq(chainRuns.status, "running")).run();
  return { droppedMessages: pending + outbox.dropAfterRestore() };
}
