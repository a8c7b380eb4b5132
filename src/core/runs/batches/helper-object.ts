import { DurableObject } from "cloudflare:workers";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../../contract/errors.ts";
import type { ModelReport } from "../../../contract/model-check.ts";
import { checkModel } from "../../../features/model-check/check.ts";
import type { CodeProviders } from "../../../models/code.ts";
import { sendRequest } from "../../../models/send.ts";
import { ownerOf } from "../../../storage/ids.ts";
import { agentOf, boundFetch, builtinProvidersOf, type Env, fleetOf, secretsOf } from "../../../worker/env.ts";
import type { Claim, HelperJob, HelperReport } from "../messages.ts";

/** An answer that cannot be reported is paid for twice, so it is worth outlasting a deploy of its agent. */
const REPORT_PAUSES_MS = [500, 2000, 10_000, 30_000];

const keyOf = ({ run, slot }: HelperJob) => `${run}/${slot}`;

/**
 * Makes some of an agent's helpers' model calls, so that the queue consumer can hand over and acknowledge. One more
 * checks models. It stores nothing.
 */
export class Helper extends DurableObject<Env> {
  readonly #calls = new Map<string, AbortController>();
  readonly #checks = new LRUCache<string, Promise<ModelReport>>({ max: 100 });
  readonly #codeProviders: CodeProviders;

  constructor(ctx: DurableObjectState, env: Env, codeProviders: CodeProviders) {
    super(ctx, env);
    this.#codeProviders = codeProviders;
  }

  /** Returns once the agent has granted or refused the claim. */
  async start(job: HelperJob): Promise<void> {
    if (this.#calls.has(keyOf(job))) return;
    const call = new AbortController();
    this.#calls.set(keyOf(job), call);
    const claimed = agentOf(this.env, ownerOf(job.run)).claimJob(job);
    this.ctx.waitUntil(this.#work(job, claimed, call.signal));
    await claimed;
  }

  isCalling(job: HelperJob): boolean {
    return this.#calls.has(keyOf(job));
  }

  hangUp(job: HelperJob): void {
    this.#calls.get(keyOf(job))?.abort();
  }

  /** A repeated `key` gets the same report, for as long as this object stays in memory. */
  checkModel(model: string, key: string = crypto.randomUUID()): Promise<ModelReport> {
    const { env } = this;
    const deps = {
      fleet: fleetOf(env),
      secrets: secretsOf(env),
      providers: builtinProvidersOf(env),
      code: { providers: this.#codeProviders },
      fetch: boundFetch,
    };
    const id = `${model} ${key}`;
    const report = this.#checks.get(id) ?? checkModel(deps, model);
    this.#checks.set(id, report);
    this.ctx.waitUntil(report.catch(() => this.#checks.delete(id)));
    return report;
  }

  async #work(job: HelperJob, claimed: Promise<Claim | null>, signal: AbortSignal): Promise<void> {
    try {
      const claim = await claimed;
      if (!claim) return;
      const { connection, body } = claim;
      const outcome = await sendRequest({
        connection,
        body,
        signal,
        codeProviders: this.#codeProviders,
        onEvent: () => {},
      });
      await this.#report({ job, callId: claim.callId, outcome }, REPORT_PAUSES_MS);
    } catch (error) {
      console.warn({ event: "helper.failed", run_id: job.run, slot: job.slot, error: messageOf(error) });
    } finally {
      this.#calls.delete(keyOf(job));
    }
  }

  async #report(report: HelperReport, [pause, ...later]: number[]): Promise<void> {
    try {
      await agentOf(this.env, ownerOf(report.job.run)).finishJob(report);
    } catch (error) {
      if (pause === undefined) throw error;
      await scheduler.wait(pause);
      await this.#report(report, later);
    }
  }
}
