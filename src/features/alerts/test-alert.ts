import pMap from "p-map";
import type { AlertTest } from "../../contract/alerts.ts";
import { randomId } from "../../storage/ids.ts";
import type { Message } from "./message.ts";
import type { Letter, Outcome } from "./post.ts";
import type { Target } from "./targets.ts";

/** The platform opens six connections at once, and a request that waits for one would use up its time. */
const AT_ONCE = 5;

/** Posts a message to each target, once and now, and reports what each answered. */
export async function tryTargets(
  targets: Target[],
  message: Message,
  post: (letter: Letter) => Promise<Outcome>,
): Promise<AlertTest> {
  const tryOne = async ({ destination, shown }: Target) => {
    const { kind, answer } = await post({ id: `msg_${randomId()}`, destination, message, partsSent: 0 });
    return { ...shown, ok: kind === "accepted", answer };
  };
  return { items: await pMap(targets, tryOne, { concurrency: AT_ONCE }) };
}
