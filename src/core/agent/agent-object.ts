import { DurableObject } from "cloudflare:workers";
import type { Decision } from "../../contract/approvals.ts";
import type { Attachment } from "../../contract/attachments.ts";
import { type Failure, noSuchAgent } from "../../contract/errors.ts";
import type { PageQuery } from "../../contract/fields.ts";
import type { FolderFile } from "../../contract/folders.ts";
import type { RemoteQuery, RemoteReply } from "../../contract/remote.ts";
import type { Retention } from "../../contract/settings.ts";
import { isTimed, isUntouched, settleAgent } from "../../features/backup/settle.ts";
import { listChanges, readVersions } from "../../features/folders/changes.ts";
import { compareFolder, confirmVersions } from "../../features/folders/compare.ts";
import { readRunTexts } from "../../features/folders/run-texts.ts";
import { StoreRpc } from "../../storage/backup/object-store.ts";
import { isSealed, refuseSealed } from "../../storage/format.ts";
import type { Env } from "../../worker/env.ts";
import type { Code } from "../code.ts";
import type { Changes } from "../files/changes.ts";
import { acceptRun, type StartOptions } from "../runs/accept.ts";
import { decideApproval, readApproval } from "../runs/approvals/approvals.ts";
import { claimJob, failJob, finishJob } from "../runs/batches/helpers.ts";
import { quoteFirstCall } from "../runs/batches/reserve.ts";
import { readAttachment, storeAttachments } from "../runs/history/attachments.ts";
import type { AgentMessage, HelperJob, HelperReport } from "../runs/messages.ts";
import { listCalls } from "../runs/model-call/recorded-calls.ts";
import { answerRemoteCall, listRemoteCalls, readRemoteCall } from "../runs/model-call/remote-calls.ts";
import { cancelRun, receive } from "../runs/receive.ts";
import { planRetry, type RetryRights } from "../runs/retry.ts";
import type { Runtime } from "../runs/runtime.ts";
import { steerRun } from "../runs/steer.ts";
import { awaitEvents, awaitMoreEvents, awaitRun, findRun } from "../runs/steps/follow.ts";
import { wake } from "../runs/steps/record.ts";
import type { RunRequest } from "../runs/steps/steps.ts";
import { prepareRound, type RoundQuery } from "../runs/tool-calls/client-rounds.ts";
import { readOutput } from "../tools/output.ts";
import { type WiredAgent, wireAgent } from "./create-runtime.ts";
import { commitFiles, type OwnerCommit, readFile, restoreVersion } from "./files.ts";
import { describeAgent, eraseAgent, setPaused } from "./lifecycle.ts";
import { Profile } from "./profile.ts";

/** One agent: its files, its runs, and its one alarm. */
export class Agent extends DurableObject<Env> {
  readonly #code: Code;
  #wired: WiredAgent | undefined;

  constructor(ctx: DurableObjectState, env: Env, code: Code) {
    super(ctx, env);
    this.#code = code;
    if (!isSealed(ctx.storage.kv)) this.#load()?.runtime.scheduleWork();
  }

  override alarm(): void {
    this.#wired?.revive();
  }

  /** From the Cron Trigger, in case the alarm has been lost. */
  sweep(): void {
    for (const hook of this.#wired?.runtime.hooks ?? []) hook.onSweep?.();
    if (this.#wired?.revive() === false) throw new Error("It failed while looking for work.");
  }

  /** From the Cron Trigger too. */
  prune(retention: Retention): void {
    this.#wired?.features.pruner.prune(retention);
  }

  // The agent and its files

  describe() {
    return describeAgent(this.#existing);
  }

  setPaused(paused: boolean, actor: string) {
    return setPaused(this.#existing, paused, actor);
  }

  erase(actor: string) {
    return eraseAgent(this.#existing, actor);
  }

  commit(name: string, changes: Changes, options: OwnerCommit) {
    return commitFiles(this.#open(name).runtime, changes, options);
  }

  restore(version: string, options: Omit<OwnerCommit, "message">) {
    return restoreVersion(this.#runtime, version, options);
  }

  readFile(path: string, version: string | undefined) {
    return readFile(this.#runtime, path, version);
  }

  listFiles(query: PageQuery & { prefix: string }) {
    return this.#runtime.files.tree.listFiles(query);
  }

  listVersions(query: PageQuery & { path?: string }) {
    return this.#runtime.files.tree.listVersions(query);
  }

  listChanges(since: string | undefined) {
    return listChanges(this.#runtime, since);
  }

  compareFolder(files: FolderFile[]) {
    return compareFolder(this.#runtime, files);
  }

  confirmVersions(ids: string[]) {
    return confirmVersions(this.#runtime, ids);
  }

  readRunTexts(ids: string[]) {
    return readRunTexts(this.#runtime, ids);
  }

  readVersions(ids: string[]) {
    return readVersions(this.#runtime, ids);
  }

  beginUpload(name: string) {
    return this.#open(name).features.uploads.begin();
  }

  /** An upload may be what makes the agent. */
  get uploads() {
    return (this.#wired ?? this.#existing).features.uploads;
  }

  // Runs

  startRun(request: RunRequest, admission: StartOptions, wait: { waitS: number }) {
    return awaitRun(this.#runtime, acceptRun(this.#runtime, request, admission), { ...wait, notForPeople: true });
  }

  /** Gives the first page of events too, which saves a call. */
  async streamRun(request: RunRequest, admission: StartOptions, after: number) {
    const id = acceptRun(this.#runtime, request, admission);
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

  cancelRun(id: string) {
    cancelRun(this.#runtime, id);
    return awaitRun(this.#runtime, id, { waitS: 0 });
  }

  events(id: string, position: { after: number; waitMs: number }) {
    return awaitEvents(this.#runtime, id, position);
  }

  /** Calls of the result belong to this one RPC session, where each call of `events` is a subrequest of its own. */
  openEvents(id: string) {
    // A reader outlives the agent's deletion, for long enough to be told of it.
    const { runtime } = this.#wired ?? this.#existing;
    return (position: { after: number; waitMs: number }) => awaitMoreEvents(runtime, id, position);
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

  listRemoteCalls(query: RemoteQuery) {
    return listRemoteCalls(this.#runtime, query);
  }

  readRemoteCall(id: string) {
    return readRemoteCall(this.#runtime, id);
  }

  answerRemoteCall(id: string, reply: RemoteReply, actor: string) {
    return answerRemoteCall(this.#runtime, id, reply, actor);
  }

  // Features with calls of their own

  get sessions() {
    return this.#existing.features.sessions;
  }

  get schedules() {
    return this.#existing.features.schedules;
  }

  get learning() {
    return this.#existing.features.learning;
  }

  get proposals() {
    return this.#existing.features.proposals;
  }

  get goals() {
    return this.#existing.features.goals;
  }

  get review() {
    return this.#existing.features.review;
  }

  get evals() {
    return this.#existing.features.evals;
  }

  get doctor() {
    return this.#existing.features.doctor;
  }

  get webhooks() {
    return this.#existing.features.webhooks;
  }

  get email() {
    return this.#existing.features.email;
  }

  get memory() {
    return this.#existing.features.memory;
  }

  get teams() {
    return this.#existing.features.teams;
  }

  get alerts() {
    return this.#existing.features.alerts;
  }

  // Backups

  isUntouched() {
    return isUntouched(this.#runtime);
  }

  get store() {
    const settle = () => {
      const wired = this.#load();
      return wired ? settleAgent(wired) : {};
    };
    const report = async () => {
      await this.#wired?.runtime.ledger.flush();
      return { isTimed: this.#wired !== undefined && isTimed(this.#wired) };
    };
    return new StoreRpc(this.ctx, { kind: "agent", settle, report });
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
    return this.#wired ? claimJob(this.#wired.runtime, job) : null;
  }

  finishJob(report: HelperReport): void {
    if (this.#wired) finishJob(this.#wired.runtime, report);
  }

  failJob(job: HelperJob, error: Failure): void {
    if (this.#wired) failJob(this.#wired.runtime, job, error);
  }

  get #existing(): WiredAgent {
    if (this.#wired?.runtime.files.exists) return this.#wired;
    refuseSealed(this.ctx.storage.kv);
    throw noSuchAgent(this.ctx.id.name ?? "of that name");
  }

  get #runtime(): Runtime {
    return this.#existing.runtime;
  }

  #load(): WiredAgent | undefined {
    const profile = Profile.load(this.ctx.storage.kv);
    this.#wired ??= profile && wireAgent(this.ctx, this.env, profile, this.#code);
    return this.#wired;
  }

  /** Storage is made only here, so that asking after agents that do not exist leaves nothing behind. */
  #open(name: string): WiredAgent {
    if (!this.#wired) refuseSealed(this.ctx.storage.kv);
    this.#wired ??= wireAgent(this.ctx, this.env, Profile.create(this.ctx.storage.kv, name), this.#code);
    return this.#wired;
  }
}
