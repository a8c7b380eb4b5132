import { messageOf } from "../../../contract/errors.ts";
import type { CodeProviders } from "../../../models/code.ts";
import { sendRequest } from "../../../models/send.ts";
import { ownerOf } from "../../../storage/ids.ts";
import { retryDelay } from "../../../storage/retry.ts";
import type { Code } from "../../code.ts";
import { callMethod, type MethodCall, type MethodGroup } from "../../methods.ts";
import { type ObjectOptions, type Platform, PlatformObject } from "../../platform.ts";
import type { AgentPort, Claim, HelperJob, HelperReport } from "../peers.ts";

/** An answer that cannot be reported is paid for twice, so the retries outlast a deploy of the agent. */
const REPORT_RETRIES = 7;

/**
 * Creating an object costs more than the rest of a job, so an agent's jobs share this many. A batch at the highest
 * `max_concurrent` gives each four calls. Cloudflare lets six wait for their headers at once, and queues any more.
 */
const HELPERS_PER_AGENT = 25;

const keyOf = ({ run, slot }: HelperJob) => `${run}/${slot}`;

/** Makes model calls for an agent's batches, so that the queue consumer can acknowledge at once. Stores nothing. */
export class Helper extends PlatformObject {
  readonly #calls = new Map<string, AbortController>();
  readonly #features: { methods?: MethodGroup[] }[];
  readonly #host: HelperHost;

  constructor(options: ObjectOptions, { features, code }: { features: { methods?: MethodGroup[] }[]; code: Code }) {
    super(options);
    this.#features = features;
    this.#host = { ...options, codeProviders: code.providers };
  }

  /** Returns once the agent has granted or refused the claim. */
  async start(job: HelperJob): Promise<void> {
    if (this.#calls.has(keyOf(job))) return;
    const call = new AbortController();
    this.#calls.set(keyOf(job), call);
    const claimed = this.platform.object<AgentPort>("Agent", ownerOf(job.run)).claimJob(job);
    this.ctx.waitUntil(this.#work(job, claimed, call.signal));
    await claimed;
  }

  isCalling(job: HelperJob): boolean {
    return this.#calls.has(keyOf(job));
  }

  hangUp(job: HelperJob): void {
    this.#calls.get(keyOf(job))?.abort();
  }

  /** Runs one of a feature's `methods`. */
  call(call: MethodCall): unknown {
    return callMethod(this.#features, "Helper", call, () => this.#host);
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
        codeProviders: this.#host.codeProviders,
        onEvent: () => {},
      });
      await this.#report({ job, callId: claim.callId, outcome });
    } catch (error) {
      console.warn({ event: "helper.failed", run_id: job.run, slot: job.slot, error: messageOf(error) });
    } finally {
      this.#calls.delete(keyOf(job));
    }
  }

  async #report(report: HelperReport, failures = 0): Promise<void> {
    try {
      await this.platform.object<AgentPort>("Agent", ownerOf(report.job.run)).finishJob(report);
    } catch (error) {
      if (failures === REPORT_RETRIES) throw error;
      await scheduler.wait(retryDelay(failures));
      await this.#report(report, failures + 1);
    }
  }
}

export const helperOf = (platform: Platform, { run, slot }: HelperJob) =>
  platform.object<Helper>("Helper", `${ownerOf(run)}/${slot % HELPERS_PER_AGENT}`);

/** What a feature's function gets inside a `Helper`, where slow work outlives the request that asked for it. */
export interface HelperHost extends ObjectOptions {
  codeProviders: CodeProviders;
}
