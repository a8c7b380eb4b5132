import type { Rig } from "./rig.ts";
import { WORDS } from "./task.ts";
import { type Timing, timedPost } from "./timed-post.ts";

export interface Turn {
  agent: string;
  input: string;
  session?: string;
}

/** One of the three runtimes, behind the same calls. */
export interface Contender {
  name: string;
  /** Where its Worker is routed. */
  url: string;
  /** A streamed run, whose answer is checked off the clock. */
  run(turn: Turn): Promise<Timing>;
  /** Makes an agent's next run begin a conversation. Think needs it, since its agent is one conversation. */
  clear?(agent: string): Promise<unknown>;
  /** Waits for the work that its runs have deferred. */
  settle?(): Promise<unknown>;
}

export function contendersOf(rig: Rig): Record<"floor" | "peer" | "holdfast", Contender> {
  const headers = { accept: "text/event-stream", authorization: `Bearer ${rig.token}` };
  async function stream(path: string, { input, session }: Turn) {
    const { text, ...timing } = await timedPost(rig.url + path, { headers, body: JSON.stringify({ input, session }) });
    const run = JSON.parse(/event: run\.ended\ndata: (.*)/.exec(text)?.[1] ?? "{}");
    if (run.output !== WORDS.join("")) throw new Error(`${path} did not do the task. It sent:\n${text}`);
    return { ...timing, run };
  }

  const latest = new Map<string, Parameters<Rig["booked"]>[0]>();
  return {
    floor: { name: "Floor", url: `${rig.url}/floor`, run: (turn) => stream(`/floor/${turn.agent}/runs`, turn) },
    peer: {
      name: "Think",
      url: `${rig.url}/think`,
      run: (turn) => stream(`/think/peer/${turn.agent}/runs`, turn),
      clear: (agent) => timedPost(`${rig.url}/think/peer/${agent}/clear`, { headers, body: "{}" }),
    },
    holdfast: {
      name: "Holdfast",
      url: `${rig.url}/v1/bench`,
      async run(turn) {
        const { run, ...timing } = await stream(`/v1/agents/${turn.agent}/runs`, turn);
        latest.set(turn.agent, run);
        return timing;
      },
      settle: () => Promise.all([...latest.values()].map(rig.booked)),
    },
  };
}
