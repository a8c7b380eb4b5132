import { LIMITS, MIB } from "../../contract/limits.ts";
import { randomId } from "../../storage/ids.ts";
import { Semaphore } from "../../storage/semaphore.ts";

/** A body is in memory several times over: as bytes, as text, parsed, and on its way to an object. */
const LARGE_BODIES_BYTES = 12 * MIB;
/** The longest that a request blocks others, if it waits for its run or was dropped without notice. */
const LEASE_MS = 15_000;
const POLL_MS = 25;

const memory = new Semaphore(LARGE_BODIES_BYTES);

/** Handles a request once the isolate has memory for its body. Until then the body stays unread in the connection. */
export async function withMemoryFor<Result>(request: Request, handle: () => Promise<Result>): Promise<Result> {
  const amount = Number(request.headers.get("content-length"));
  if (!(amount > LIMITS.bodyBytes)) return handle();
  const key = randomId();
  while (!memory.tryAcquire(key, { amount, expiresAt: Date.now() + LEASE_MS }, Date.now()))
    await scheduler.wait(POLL_MS);
  try {
    return await handle();
  } finally {
    memory.release(key);
  }
}
