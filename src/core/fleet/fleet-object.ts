import type { NewAlert } from "../../contract/alerts.ts";
import { HoldfastError, noSuchAgent } from "../../contract/errors.ts";
import type { PageQuery } from "../../contract/fields.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import type { Tally } from "../../storage/backup/tally.ts";
import { lazily } from "../../storage/database.ts";
import { ownerOf } from "../../storage/ids.ts";
import { Accounts } from "../budget/accounts.ts";
import type { HoldItem } from "../budget/holds.ts";
import { chainKey } from "../budget/payers.ts";
import { StandaloneHolds } from "../budget/standalone-holds.ts";
import { ASK_AGAIN_MS } from "../budget/wait-queue.ts";
import { auditEntry } from "../ledger/entries.ts";
import { callMethod, defineMethods, type MethodCall, type MethodGroup, type Methods } from "../methods.ts";
import { openStorage } from "../object-storage.ts";
import { type ObjectOptions, type Platform, PlatformObject } from "../platform.ts";
import type { AgentPort } from "../runs/peers.ts";
import { FleetState } from "./effective-limits.ts";
import type { FleetAnswer, FleetMessage, FleetPort } from "./messages.ts";
import { AgentRegistry } from "./registry.ts";
import { mustTellAgents } from "./settings.ts";
import { budgetOf, spendingOf } from "./statements.ts";
import { lastCleanUpAt, nextSweep } from "./sweep.ts";

/** With this many calls in flight, another message is likely to be right behind. */
const BUSY_HOLDS = 4;

/** The one object that every model call passes: all accounts and holds, the settings, and the registry of agents. */
export class Fleet extends PlatformObject implements FleetPort {
  readonly #features: { methods?: MethodGroup[] }[];
  readonly #alarm = new Alarm(this.ctx.storage);
  /** Wired on first use, since a sealed object must still answer a restore. */
  readonly #parts = lazily(() => {
    const { kv } = this.ctx.storage;
    const storage = openStorage(this, { owner: null, onDue: coalesce(() => this.#setAlarm()) });
    const registry = new AgentRegistry(storage.db);
    const state = new FleetState({ db: storage.db, kv, registry, now: Date.now });
    const accounts = new Accounts({ db: storage.db, now: Date.now, limits: () => state.limits, raise: storage.raise });
    const standalone = new StandaloneHolds({ kv, db: storage.db, now: Date.now, accounts, ledger: storage.ledger });
    return { storage, registry, state, accounts, standalone };
  });
  #queueTimer: ReturnType<typeof setTimeout> | undefined;
  #group: Promise<void> | undefined;

  constructor(options: ObjectOptions, { features }: { features: { methods?: MethodGroup[] }[] }) {
    super(options);
    this.#features = features;
  }

  alarm(): void {
    this.#alarm.unset();
    this.#storage.outbox.drainDue();
    this.#setAlarm();
  }

  async hold({ messages, request, settingsRevision }: Parameters<FleetPort["hold"]>[0]): Promise<FleetAnswer> {
    await this.#groupCommit();
    this.#apply(messages);
    const current = this.#state.settings;
    const answer: FleetAnswer =
      settingsRevision === current.revision ? this.#accounts.take(request) : { kind: "stale", current };
    this.#wakeReady();
    return answer;
  }

  async receive(messages: FleetMessage[]): Promise<void> {
    await this.#groupCommit();
    this.#apply(messages);
    this.#wakeReady();
  }

  holdStandalone(
    ask: HoldItem,
    estimate: Parameters<StandaloneHolds["hold"]>[1],
    settingsRevision: number,
  ): FleetAnswer {
    const current = this.#state.settings;
    return settingsRevision === current.revision
      ? this.#parts().standalone.hold(ask, estimate)
      : { kind: "stale", current };
  }

  settleStandalone(call: Parameters<StandaloneHolds["settle"]>[0]): void {
    this.#parts().standalone.settle(call);
    this.#wakeReady();
  }

  async currentSettings() {
    return this.#state.settings;
  }

  /** With `revision`, only if nobody has changed the settings since then. */
  async patchSettings(patch: Record<string, unknown>, actor: string, revision?: number) {
    if (revision !== undefined && revision !== this.#state.settings.revision)
      throw new HoldfastError("conflict", "The settings have changed since you read them. Read them again, and retry.");
    const { db, ledger, agents } = this.#storage;
    const before = this.#state.settings.settings;
    const notified = db.transaction(() => {
      this.#state.patch(patch);
      ledger.add(auditEntry({ actor, action: "settings.changed", agent: null, details: patch }, Date.now()));
      const names = mustTellAgents(before, this.#state.settings.settings) ? this.#registry.existing() : [];
      for (const name of names) agents.add({ kind: "refresh" }, name);
      return names;
    });
    this.#wakeReady();
    await Promise.all(notified.map((name) => agents.flush(name)));
    return this.#state.settings.settings;
  }

  listAgents(query: PageQuery, visible: string[] | null) {
    return this.#registry.list(query, visible);
  }

  checkRoomForAgent(): void {
    this.#registry.checkRoom();
  }

  candidates(visible: string[] | null) {
    return this.#registry.candidates(visible);
  }

  budget(agent: string | null) {
    if (agent !== null && !this.#registry.has(agent)) throw noSuchAgent(agent);
    return budgetOf(agent, this.#accounts, this.#state.limits);
  }

  listBudgets(query: PageQuery, visible: string[] | null) {
    const { items, next_cursor } = this.listAgents(query, visible);
    return { items: items.map(({ name }) => ({ agent: name, ...this.budget(name) })), next_cursor };
  }

  missingAgents(names: string[]): string[] {
    return names.filter((name) => !this.#registry.has(name));
  }

  spentOnChains(ids: string[]): number[] {
    return ids.map((id) => this.#accounts.spentOn({ key: chainKey(id) }));
  }

  calendar() {
    return this.#state.limits.calendar;
  }

  spending() {
    return spendingOf(this.#registry.names(), this.#accounts, this.#state.limits);
  }

  health() {
    return {
      settings: this.#state.settings.settings,
      accounts: this.budget(null),
      troubles: this.#storage.outbox.problems(),
      sweptAt: lastCleanUpAt(this.ctx.storage.kv),
    };
  }

  raise(alert: NewAlert): void {
    this.#storage.raise(alert);
  }

  /** From the Cron Trigger. Gives the agents whose turn it is to be woken. */
  sweep(): string[] {
    const { agents, cleanUp } = nextSweep(this.ctx.storage.kv, this.#registry.existing(), Date.now());
    this.#parts().standalone.settleAbandoned();
    this.#accounts.post();
    if (cleanUp) this.#accounts.cleanUp();
    this.alarm();
    return agents;
  }

  /** Deleted agents too. */
  agentNames(): string[] {
    return this.#registry.names();
  }

  get store() {
    return objectStore(this);
  }

  /** Runs one of a feature's `methods`. */
  call(call: MethodCall): unknown {
    const finishRestore: FleetHost["finishRestore"] = (pause) => {
      const droppedMessages = this.#storage.outbox.dropAfterRestore();
      if (pause) this.#state.patch({ paused: true });
      const chargedNanos = this.#accounts.chargeOpenHolds();
      this.#setAlarm();
      return { droppedMessages, chargedNanos };
    };
    return callMethod(this.#features, "Fleet", call, (): FleetHost => ({ ctx: this.ctx, finishRestore }));
  }

  get #storage() {
    return this.#parts().storage;
  }

  get #registry() {
    return this.#parts().registry;
  }

  get #state() {
    return this.#parts().state;
  }

  get #accounts() {
    return this.#parts().accounts;
  }

  /** In a busy fleet, the calls that have arrived together go on together, in order, and so share one commit. */
  #groupCommit(): Promise<void> | undefined {
    if (this.#accounts.openHolds >= BUSY_HOLDS) {
      this.#group ??= scheduler.wait(0).then(() => {
        this.#group = undefined;
      });
    }
    return this.#group;
  }

  #apply(messages: FleetMessage[]): void {
    // From a newer release. Its sender keeps it, and this object will be newer too when it next tries.
    if (messages.some(({ kind }) => kind !== "register" && kind !== "close"))
      throw new Error("This release does not know that message.");
    for (const message of messages) if (message.kind === "register") this.#registry.update(message.agent);
    const closes = messages.flatMap((message) => (message.kind === "close" ? message.closes : []));
    if (closes.length > 0) this.#accounts.close(closes);
  }

  /** Wakes the runs whose turn has come. A lost call costs only time, since they also ask again by themselves. */
  #wakeReady(): void {
    for (const [agent, runs] of Map.groupBy(this.#accounts.takeReady(), ownerOf)) {
      this.platform
        .object<AgentPort>("Agent", agent)
        .wake(runs)
        .catch(() => {});
    }
    // The queue is in memory, and a pending timer keeps the object from hibernating.
    if (this.#accounts.waiting === 0 || this.#queueTimer !== undefined) return;
    this.#queueTimer = setTimeout(() => {
      this.#queueTimer = undefined;
      this.#wakeReady();
    }, ASK_AGAIN_MS);
  }

  #setAlarm(): void {
    this.#alarm.setNoLaterThan(this.#storage.outbox.dueAt);
  }
}

const NAME = "fleet";

export const fleetOf = (platform: Platform) => platform.object<Fleet>("Fleet", NAME);

/** What a feature's function gets inside `Fleet`. It also runs while `Fleet` is sealed for a restore. */
export interface FleetHost {
  ctx: DurableObjectState;
  /** Ends what a backup had as unfinished. */
  finishRestore(pause: boolean): Partial<Tally>;
}

/** Declares functions that run inside `Fleet`. Call them as `methods(platform).name(...)`. */
export function fleetMethods<Functions extends Methods<FleetHost>>(group: string, methods: Functions) {
  const definition = { className: "Fleet", group, methods } as const;
  const clientOf = defineMethods(definition);
  return Object.assign((platform: Platform) => clientOf(platform, NAME), definition);
}
