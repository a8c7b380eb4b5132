import { DurableObject } from "cloudflare:workers";
import migrations from "../../../migrations/fleet/migrations.js";
import type { NewAlert } from "../../contract/alerts.ts";
import { HoldfastError, noSuchAgent } from "../../contract/errors.ts";
import type { PageQuery } from "../../contract/fields.ts";
import { RestoreRpc } from "../../features/backup/fleet-methods.ts";
import { dropOutward } from "../../features/backup/settle.ts";
import { TeamRegistry } from "../../features/teams/registry.ts";
import { Alarm } from "../../storage/alarm.ts";
import { StoreRpc } from "../../storage/backup/object-store.ts";
import { lazily } from "../../storage/database.ts";
import { ownerOf } from "../../storage/ids.ts";
import { agentOf, type Env } from "../../worker/env.ts";
import { Accounts } from "../budget/accounts.ts";
import type { HoldAsk } from "../budget/holds.ts";
import { chainKey } from "../budget/payers.ts";
import { type CheckCall, CheckCalls } from "../budget/standalone-holds.ts";
import { ASK_AGAIN_MS } from "../budget/wait-queue.ts";
import type { FleetAnswer, FleetMessage, FleetPort } from "../fleet/messages.ts";
import { mustTellAgents } from "../fleet/settings.ts";
import { budgetOf, spendingOf } from "../fleet/statements.ts";
import { lastTidiedAt, nextSweep } from "../fleet/sweep.ts";
import { auditEntry } from "../ledger/entries.ts";
import { openStorage } from "../object-storage.ts";
import { FleetState } from "./effective-limits.ts";
import { AgentRegistry } from "./registry.ts";

/** With this many calls in flight, another message is likely to be right behind. */
const BUSY_HOLDS = 4;

/** The one object that every model call passes: all accounts and holds, the settings, and the register of agents. */
export class Fleet extends DurableObject<Env> implements FleetPort {
  readonly #alarm = new Alarm(this.ctx.storage);
  /** Wired on first use, since a sealed object must still answer a restore. */
  readonly #parts = lazily(() => {
    const { kv } = this.ctx.storage;
    const storage = openStorage(this.ctx, this.env, { migrations, owner: null, onDue: () => this.#setAlarm() });
    const register = new AgentRegistry(storage.db);
    const inForce = new FleetState({ kv, register, now: Date.now });
    const accounts = new Accounts({ db: storage.db, now: Date.now, terms: () => inForce.terms, raise: storage.raise });
    const checks = new CheckCalls({ kv, db: storage.db, now: Date.now, accounts, ledger: storage.ledger });
    return { storage, register, inForce, accounts, checks, teams: new TeamRegistry(kv) };
  });
  #lineTimer: ReturnType<typeof setTimeout> | undefined;
  #gathering: Promise<void> | undefined;

  override alarm(): void {
    this.#alarm.unset();
    this.#storage.outbox.drainDue();
    this.#setAlarm();
  }

  async hold({ messages, request, settingsRevision }: Parameters<FleetPort["hold"]>[0]): Promise<FleetAnswer> {
    await this.#company();
    this.#apply(messages);
    const current = this.#inForce.settings;
    const answer: FleetAnswer =
      settingsRevision === current.revision ? this.#accounts.take(request) : { kind: "stale", current };
    this.#serveLine();
    return answer;
  }

  async receive(messages: FleetMessage[]): Promise<void> {
    await this.#company();
    this.#apply(messages);
    this.#serveLine();
  }

  holdCheck(ask: HoldAsk, estimate: CheckCall, settingsRevision: number): FleetAnswer {
    const current = this.#inForce.settings;
    return settingsRevision === current.revision
      ? this.#parts().checks.hold(ask, estimate)
      : { kind: "stale", current };
  }

  settleCheck(call: CheckCall): void {
    this.#parts().checks.settle(call);
    this.#serveLine();
  }

  async currentSettings() {
    return this.#inForce.settings;
  }

  /** With `revision`, only if nobody has changed the settings since then. */
  async patchSettings(patch: Record<string, unknown>, actor: string, revision?: number) {
    if (revision !== undefined && revision !== this.#inForce.settings.revision)
      throw new HoldfastError("conflict", "The settings have changed since you read them. Read them again, and retry.");
    const { db, ledger, agents } = this.#storage;
    const before = this.#inForce.settings.settings;
    const told = db.transaction(() => {
      this.#inForce.patch(patch);
      ledger.add(auditEntry({ actor, action: "settings.changed", agent: null, details: patch }, Date.now()));
      const names = mustTellAgents(before, this.#inForce.settings.settings) ? this.#register.living() : [];
      for (const name of names) agents.add({ kind: "refresh" }, name);
      return names;
    });
    this.#serveLine();
    await Promise.all(told.map((name) => agents.flush(name)));
    return this.#inForce.settings.settings;
  }

  listAgents(query: PageQuery, visible: string[] | null) {
    return this.#register.list(query, visible);
  }

  checkRoomForAgent(): void {
    this.#register.checkRoom();
  }

  candidates(visible: string[] | null) {
    return this.#register.candidates(visible);
  }

  budget(agent: string | null) {
    if (agent !== null && !this.#register.has(agent)) throw noSuchAgent(agent);
    return budgetOf(agent, this.#accounts, this.#inForce.terms);
  }

  listBudgets(query: PageQuery, visible: string[] | null) {
    const { items, next_cursor } = this.listAgents(query, visible);
    return { items: items.map(({ name }) => ({ agent: name, ...this.budget(name) })), next_cursor };
  }

  missingAgents(names: string[]): string[] {
    return names.filter((name) => !this.#register.has(name));
  }

  spentOnChains(ids: string[]): number[] {
    return ids.map((id) => this.#accounts.spentOn({ key: chainKey(id) }));
  }

  registerTeams(entries: Parameters<TeamRegistry["update"]>[0][]): void {
    for (const entry of entries) this.#teams.update(entry);
  }

  checkRoomForTeam(): void {
    this.#teams.checkRoom();
  }

  listTeams(query: PageQuery) {
    return this.#teams.list(query);
  }

  sweepTeams(): string[] {
    return this.#teams.nextSweep();
  }

  calendar() {
    return this.#inForce.terms.calendar;
  }

  spending() {
    return spendingOf(this.#register.names(), this.#accounts, this.#inForce.terms);
  }

  health() {
    return {
      settings: this.#inForce.settings.settings,
      accounts: this.budget(null),
      troubles: this.#storage.outbox.problems(),
      sweptAt: lastTidiedAt(this.ctx.storage.kv),
    };
  }

  raise(alert: NewAlert): void {
    this.#storage.raise(alert);
  }

  /** From the Cron Trigger. Gives the agents whose turn it is to be woken. */
  sweep(): string[] {
    const { agents, tidy } = nextSweep(this.ctx.storage.kv, this.#register.living(), Date.now());
    this.#parts().checks.settleAbandoned();
    this.#accounts.post();
    if (tidy) this.#accounts.tidy();
    this.alarm();
    return agents;
  }

  // Backups

  names() {
    return { agents: this.#register.names(), teams: this.#teams.names() };
  }

  get store() {
    return new StoreRpc(this.ctx, { kind: "fleet" });
  }

  get restore() {
    return new RestoreRpc(this.ctx, (pause) => {
      const droppedMessages = dropOutward(this.#storage.db);
      if (pause) this.#inForce.patch({ paused: true });
      const chargedNanos = this.#accounts.chargeOpenHolds();
      this.#setAlarm();
      return { droppedMessages, chargedNanos };
    });
  }

  get #storage() {
    return this.#parts().storage;
  }

  get #register() {
    return this.#parts().register;
  }

  get #teams() {
    return this.#parts().teams;
  }

  get #inForce() {
    return this.#parts().inForce;
  }

  get #accounts() {
    return this.#parts().accounts;
  }

  /** In a busy fleet, the calls that have arrived together go on together, in order, and so share one commit. */
  #company(): Promise<void> | undefined {
    if (this.#accounts.openHolds >= BUSY_HOLDS) {
      this.#gathering ??= scheduler.wait(0).then(() => {
        this.#gathering = undefined;
      });
    }
    return this.#gathering;
  }

  #apply(messages: FleetMessage[]): void {
    // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
    if (messages.some(({ kind }) => kind !== "register" && kind !== "close"))
      throw new Error("This release does not know that message.");
    for (const message of messages) if (message.kind === "register") this.#inForce.register(message.agent);
    const closes = messages.flatMap((message) => (message.kind === "close" ? message.closes : []));
    if (closes.length > 0) this.#accounts.close(closes);
  }

  /** Wakes the runs whose turn has come. A lost call costs only time, since they also ask again by themselves. */
  #serveLine(): void {
    for (const [agent, runs] of Map.groupBy(this.#accounts.takeReady(), ownerOf)) {
      agentOf(this.env, agent)
        .wake(runs)
        .catch(() => {});
    }
    // The line is in memory, and a pending timer keeps the object from hibernating.
    if (this.#accounts.waiting === 0 || this.#lineTimer !== undefined) return;
    this.#lineTimer = setTimeout(() => {
      this.#lineTimer = undefined;
      this.#serveLine();
    }, ASK_AGAIN_MS);
  }

  #setAlarm(): void {
    this.#alarm.setNoLaterThan(this.#storage.outbox.dueAt);
  }
}
