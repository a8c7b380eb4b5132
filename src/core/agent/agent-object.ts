import type { Caller } from "../../contract/access.ts";
import type { Decision } from "../../contract/approvals.ts";
import type { Attachment } from "../../contract/attachments.ts";
import { type Failure, noSuchAgent } from "../../contract/errors.ts";
import type { PageQuery } from "../../contract/fields.ts";
import type { Route } from "../../contract/routes.ts";
import type { Settings } from "../../contract/settings.ts";
import { objectStore } from "../../storage/backup/object-store.ts";
import { assertNotSealed, isSealed } from "../../storage/format.ts";
import type { Deployment } from "../feature.ts";
import type { Changes } from "../files/changes.ts";
import { PASSAGE_TEXT } from "../files/search/search-index.ts";
import type { ValidRequest } from "../http/route.ts";
import { callMethod, type MethodCall } from "../methods.ts";
import { type ObjectOptions, type Platform, PlatformObject } from "../platform.ts";
import { acceptRun, type StartOptions } from "../runs/accept.ts";
import { decideApproval, readApproval } from "../runs/approvals/decide.ts";
import { claimJob, failJob, finishJob } from "../runs/batches/dispatch.ts";
import { quoteFirstCall } from "../runs/batches/reserve.ts";
import { readAttachment, storeAttachments } from "../runs/history/attachments.ts";
import { listCalls } from "../runs/model-call/recorded-calls.ts";
import type { AgentMessage, AgentPort, HelperJob, HelperReport } from "../runs/peers.ts";
import { resolvePin } from "../runs/pins.ts";
import { receive } from "../runs/receive.ts";
import type { RunRequest } from "../runs/request.ts";
import { planRetry, type RetryRights } from "../runs/retry.ts";
import type { Runtime } from "../runs/runtime.ts";
import { steerRun } from "../runs/steer.ts";
import { awaitEvents, awaitMoreEvents, awaitRun, type EventPosition, findRun } from "../runs/steps/follow.ts";
import { wake } from "../runs/steps/record.ts";
import { prepareRound, type RoundQuery } from "../runs/tool-calls/client-rounds.ts";
import { type ExportQuery, exportPage } from "../sessions/export.ts";
import { readSession } from "../sessions/read.ts";
import { readOutput } from "../tools/output.ts";
import { commitFiles, type OwnerCommit, readFile } from "./commits.ts";
import { type AgentInstance, createAgent } from "./create-runtime.ts";
import { cancelRestoredWork, describeAgent, hasTimedWork } from "./lifecycle.ts";
import { Profile } from "./profile.ts";
import { CORE_AGENT_ROUTES } from "./routes.ts";

/** One agent: its files, its runs, and its one alarm. */
export class Agent extends PlatformObject implements AgentPort {
  readonly #deployment: Deployment;
  #instance: AgentInstance | undefined;

  constructor(options: ObjectOptions, deployment: Deployment) {
    super(options);
    this.#deployment = deployment;
    if (!isSealed(this.ctx.storage.kv)) this.#load()?.runtime.scheduleWork();
  }

  alarm(): void {
    this.#instance?.resumeWork();
  }

  /** Called by the Cron Trigger, in case the alarm has been lost. */
  sweep(settings?: Settings): void {
    if (this.#instance?.resumeWork() === false) throw new Error("The agent failed while scheduling its work.");
    if (settings) for (const hook of this.#instance?.runtime.featureHooks ?? []) hook.onSweep?.(settings);
  }

  /** Serves one of the `agentRoutes` of the core or of a feature. */
  handle<R extends Route>(route: R, request: ValidRequest<R>): unknown {
    const agent = this.#existing;
    const coreHandler = CORE_AGENT_ROUTES[route];
    if (coreHandler) return coreHandler(agent, request);
    const handler = this.#deployment.features.map(({ agentRoutes }) => agentRoutes?.[route]).find(Boolean);
    if (!handler) throw new Error(`This release does not know the route ${route}.`);
    return handler(agent.host, request);
  }

  /** Runs one of a feature's `methods`. */
  call(call: MethodCall): unknown {
    return callMethod(this.#deployment.features, "Agent", call, (requires) => {
      if (requires === "nothing") return this.#open(call.object).host;
      return ((requires === "storage" && this.#instance) || this.#existing).host;
    });
  }

  // The agent and its files

  describe() {
    return describeAgent(this.#existing);
  }

  commit(name: string, changes: Changes, options: OwnerCommit) {
    return commitFiles(this.#open(name).runtime, changes, options);
  }

  readFile(path: string, version: string | undefined) {
    return readFile(this.#runtime.files, path, version);
  }

  resolvePin(commit: string, caller: Caller) {
    return resolvePin(this.#runtime, commit, caller);
  }

  // Runs

  startRun(request: RunRequest, options: StartOptions, wait: { waitS: number }) {
    return awaitRun(this.#runtime, acceptRun(this.#runtime, request, options), { ...wait, returnOnApproval: true });
  }

  /** Also returns the first page of events, which saves a call. */
  async streamRun(request: RunRequest, options: StartOptions, after: number) {
    const id = acceptRun(this.#runtime, request, options);
    return { id, page: await awaitEvents(this.#runtime, id, { after, waitMs: 0 }) };
  }

  planRetry(id: string, rights: RetryRights) {
    return planRetry(this.#runtime, id, rights);
  }

  getRun(id: string, wait: { waitS: number }) {
    return awaitRun(this.#runtime, id, wait);
  }

  steerRun(id: string, input: string, key?: string) {
    steerRun(this.#runtime, findRun(this.#runtime, id), input, key);
    return awaitRun(this.#runtime, id, { waitS: 0 });
  }

  prepareRound(query: RoundQuery) {
    return prepareRound(this.#runtime, query);
  }

  attach(session: string | null, files: Attachment[]) {
    return storeAttachments(this.#runtime.blobs, session, files);
  }

  readAttachment(id: string, position: number) {
    return readAttachment(this.#runtime.blobs, findRun(this.#runtime, id), position);
  }

  events(id: string, position: EventPosition) {
    return awaitEvents(this.#runtime, id, position);
  }

  /** Calls of the returned function share one RPC session, whereas each call of `events` is a subrequest. */
  openEvents(id: string) {
    // A reader outlives the agent's deletion, so that it can report the deletion.
    const { runtime } = this.#instance ?? this.#existing;
    return (position: EventPosition) => awaitMoreEvents(runtime, id, position);
  }

  listCalls(id: string, query: PageQuery) {
    return listCalls(this.#runtime, findRun(this.#runtime, id), query);
  }

  readOutput(id: string, ref: string) {
    return readOutput(this.#runtime.blobs, id, ref);
  }

  readApproval(id: string) {
    return readApproval(this.#runtime, id);
  }

  decideApproval(id: string, decision: Decision, actor: string) {
    return decideApproval(this.#runtime, id, decision, actor);
  }

  readSession(name: string, query: PageQuery) {
    return readSession(this.#runtime, name, query);
  }

  exportSession(name: string, query: ExportQuery) {
    return exportPage(this.#runtime, name, query);
  }

  get store() {
    const settle = () => {
      const instance = this.#load();
      return instance ? cancelRestoredWork(instance) : {};
    };
    const report = async () => {
      await this.#instance?.runtime.ledger.flush();
      return { isTimed: this.#instance !== undefined && hasTimedWork(this.#instance) };
    };
    return objectStore({ ctx: this.ctx, migrations: this.migrations, virtualTables: [PASSAGE_TEXT], settle, report });
  }

  // From other objects

  async receive(name: string, messages: AgentMessage[]): Promise<void> {
    for (const message of messages) await receive(this.#open(name).runtime, message);
  }

  wake(runs: string[]): void {
    for (const id of runs) wake(this.#runtime, id);
  }

  quote(id: string, request: RunRequest) {
    return quoteFirstCall(this.#runtime, id, request);
  }

  async claimJob(job: HelperJob) {
    return this.#instance ? claimJob(this.#instance.runtime, job) : null;
  }

  finishJob(report: HelperReport): void {
    if (this.#instance) finishJob(this.#instance.runtime, report);
  }

  failJob(job: HelperJob, error: Failure): void {
    if (this.#instance) failJob(this.#instance.runtime, job, error);
  }

  get #existing(): AgentInstance {
    if (this.#instance?.runtime.files.exists) return this.#instance;
    assertNotSealed(this.ctx.storage.kv);
    throw noSuchAgent(this.ctx.id.name ?? "of that name");
  }

  get #runtime(): Runtime {
    return this.#existing.runtime;
  }

  #load(): AgentInstance | undefined {
    const name = Profile.nameIn(this.ctx.storage.kv);
    return name === undefined ? undefined : this.#open(name);
  }

  /** Storage is created only here, so that looking up an agent that does not exist leaves nothing behind. */
  #open(name: string): AgentInstance {
    if (!this.#instance) assertNotSealed(this.ctx.storage.kv);
    this.#instance ??= createAgent(this, this.#deployment, name);
    return this.#instance;
  }
}

export const agentOf = (platform: Platform, name: string) => platform.object<Agent>("Agent", name);
