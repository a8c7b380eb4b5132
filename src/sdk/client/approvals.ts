import type { Approval, Decision } from "../../contract/approvals.ts";
import type { RunEvent } from "../../contract/events.ts";
import type { Api } from "./api.ts";
import { isApiError } from "./api-error.ts";
import { retrying } from "./retry.ts";

type Answer = Decision | boolean | undefined;

/** `true` approves, `false` denies, and `undefined` leaves it to a person. `signal` aborts when the approval closes. */
export type OnApproval = (approval: Approval, context: { signal: AbortSignal }) => Answer | Promise<Answer>;

interface Options {
  api: Api;
  onApproval: OnApproval;
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** Returns an event handler that passes the approvals of a run and its descendants to `onApproval`, one at a time. */
export function createApprover({ api, onApproval, signal, onError }: Options): (event: RunEvent) => void {
  const open = new Map<string, AbortController>();
  let queue = Promise.resolve();
  const withRetry = <Result>(work: () => Promise<Result>) => retrying(work, api.retryDelaysMs, signal);
  signal.addEventListener("abort", () => {
    for (const withdrawn of open.values()) withdrawn.abort();
  });

  async function handleApproval(requested: Approval, withdrawn: AbortSignal): Promise<void> {
    const params = { id: requested.id };
    // A replayed event may be for an approval that is already decided. A token with only `run` scope cannot check.
    const approval = await withRetry(() => api.request("GET /v1/approvals/{id}", { params, signal })).catch(
      (error: unknown) => (isApiError(error, "forbidden") ? requested : Promise.reject(error)),
    );
    if (approval.status !== "pending" || withdrawn.aborted) return;

    const closed = new Promise<undefined>((resolve) => withdrawn.addEventListener("abort", () => resolve(undefined)));
    const answer = await Promise.race([closed, onApproval(approval, { signal: withdrawn })]);
    if (answer === undefined || withdrawn.aborted) return;
    const body: Decision = typeof answer === "boolean" ? { decision: answer ? "approve" : "deny" } : answer;
    await withRetry(() => api.request("POST /v1/approvals/{id}", { params, body, signal }));
  }

  async function watchChild(childId: string): Promise<void> {
    for await (const event of api.events(childId, { signal, isDue: true })) handleEvent(event);
  }

  function handleEvent({ event, data }: RunEvent): void {
    if (event === "approval.requested") {
      const withdrawn = new AbortController();
      open.set(data.id, withdrawn);
      queue = queue
        .then(() => handleApproval(data, withdrawn.signal))
        .catch((error: unknown) => {
          if (!withdrawn.signal.aborted && !isApiError(error, "already_decided")) onError(error);
        });
    } else if (event === "approval.decided") {
      open.get(data.id)?.abort();
      open.delete(data.id);
    } else if (event === "child.started" && data.trigger !== "helper") {
      // If the token cannot read the child run, its approvals are left to a person.
      watchChild(data.id).catch((error: unknown) => isApiError(error, "forbidden", "not_found") || onError(error));
    }
  }
  return handleEvent;
}
