import type { Timing } from "./timed-post.ts";
import { workerdCpuMs } from "./workerd.ts";

export interface Side {
  /** Comes before each sample, and counts in neither its time nor its CPU. */
  prepare?(): Promise<unknown>;
  sample(): Promise<Timing>;
  /** Waits for the work that the samples so far have left behind. */
  settle?(): Promise<unknown>;
}

export interface Measured {
  timings: Timing[];
  /** A sample's share of workerd's CPU time, with what it deferred. */
  cpuMs: number;
}

export interface Plan {
  warmUp: number;
  rounds: number;
  block: number;
}

/**
 * Samples the sides in alternating blocks. They share one thread, so each block is settled before the next begins:
 * what a side defers slows its own later samples and counts in its own CPU time, and never in another's.
 */
export async function compare(sides: Side[], { warmUp, rounds, block }: Plan): Promise<Measured[]> {
  for (const side of sides) await runBlock(side, warmUp);
  const blocks = new Map(sides.map((side): [Side, Measured[]] => [side, []]));
  for (let round = 0; round < rounds; round++)
    for (const [side, done] of blocks) done.push(await runBlock(side, block));
  return [...blocks.values()].map((done) => ({
    timings: done.flatMap(({ timings }) => timings),
    cpuMs: done.reduce((sum, { cpuMs }) => sum + cpuMs, 0) / rounds,
  }));
}

async function runBlock(side: Side, size: number): Promise<Measured> {
  const timings: Timing[] = [];
  let preparingMs = 0;
  const cpuMs = await cpuOf(async () => {
    while (timings.length < size) {
      if (side.prepare) preparingMs += await cpuOf(side.prepare);
      timings.push(await side.sample());
    }
    await side.settle?.();
  });
  return { timings, cpuMs: (cpuMs - preparingMs) / size };
}

async function cpuOf(work: () => Promise<unknown>): Promise<number> {
  const before = workerdCpuMs();
  await work();
  return workerdCpuMs() - before;
}
