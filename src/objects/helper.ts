import { DurableObject } from "cloudflare:workers";
import { messageOf } from "../contract/errors.ts";
import { sendRequest } from "../models/send.ts";
import type { Claim, HelperJob, HelperReport } from "../runs/messages.ts";
import { ownerOf } from "../storage/ids.ts";
import { agentOf, type Env } from "./env.ts";

/** An answer that cannot be reported is paid for twice, so it is worth outlasting a deploy of its agent. */
const REPORT_PAUSES_MS = [500, 2000, 10_000, 30_000];

/** Makes some of a batch's model calls, so that the queue consumer can hand over and acknowledge. It stores nothing. */
export class Helper extends DurableObject<Env> {
  /** By slot. */
  readonly #calls = new Map<number, AbortController>();

  /** Returns once the agent has granted or refused the claim. */
  async start(job: HelperJob): Promise<void> {
    if (this.#calls.has(job.slot)) return;
    const call = new AbortController();
    this.#calls.set(job.slot, call);
    const claimed = agentOf(this.env, ownerOf(job.run)).claimJob(job);
    this.ctx.waitUntil(this.#work(job, claimed, call.signal));
    await claimed;
  }

  isCalling({ slot }: HelperJob): boolean {
    return this.#calls.has(slot);
  }

  hangUp({ slot }: HelperJob): void {
    this.#calls.get(slot)?.abort();
  }

  async #work(job: HelperJob, claimed: Promise<Claim | null>, signal: AbortSignal): Promise<void> {
    try {
      const claim = await claimed;
      if (!claim) return;
      const outcome = await sendRequest({ connection: claim.connection, body: claim.body, signal, onEvent: () => {} });
      await this.#report({ job, callId: claim.callId, outcome }, REPORT_PAUSES_MS);
    } catch (error) {
      console.warn({ event: "helper.failed", run_id: job.run, slot: job.slot, error: messageOf(error) });
    } finally {
      this.#calls.delete(job.slot);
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
