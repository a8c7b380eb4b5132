// Compares the Workers of several checkouts on W2 and W4: npm run bench:checkouts -- DIR...
import { resolve } from "node:path";
import { program } from "commander";
import { compare, type Plan } from "./compare.ts";
import { contendersOf } from "./contenders.ts";
import { figure, median, toMarkdown } from "./report.ts";
import { startRig } from "./rig.ts";
import { PROMPTS } from "./task.ts";

program
  .name("npm run bench:checkouts --")
  .description("Measures the Worker of each checkout against that of the first, in alternating blocks.")
  .argument("<dirs...>", "at most four, or their objects go to sleep between blocks")
  .option("--rounds <count>", "of blocks", Number, 10)
  .parse();
const { rounds } = program.opts<{ rounds: number }>();

await using stack = new AsyncDisposableStack();
const agents = Array.from({ length: 32 }, (_, index) => `agent-${index}`);
const contenders: ReturnType<typeof contendersOf>["holdfast"][] = [];
for (const dir of program.args) {
  const rig = stack.use(await startRig({ entry: resolve(dir, "src/index.ts") }));
  for (const agent of agents) await rig.addAgent(agent);
  contenders.push(contendersOf(rig).holdfast);
}

/** The median time of one run on each of these agents at once, for each side in each round. */
async function measure(names: string[], plan: Plan): Promise<number[][]> {
  const sides = contenders.map(({ run, settle }) => ({
    async sample() {
      const startedAt = performance.now();
      await Promise.all(names.map((agent) => run({ agent, input: PROMPTS.readFourTimes })));
      return { ms: performance.now() - startedAt };
    },
    settle,
  }));
  const blockAt = (times: number[], round: number) => times.slice(round * plan.block, (round + 1) * plan.block);
  return (await compare(sides, plan)).map(({ timings }) => {
    const times = timings.map(({ ms }) => ms);
    return Array.from({ length: plan.rounds }, (_, round) => median(blockAt(times, round)));
  });
}

/** The machine's speed drifts, so each block is compared with the first side's block of the same round. */
function cells(measured: number[][], side: number): string[] {
  const [first = [], own = []] = [measured[0], measured[side]];
  return [figure(median(own), 1), figure(median(own.map((ms, round) => ms / (first[round] ?? 0))), 2)];
}

const w4 = await measure(agents, { warmUp: 10, rounds, block: 2 });
const w2 = await measure(agents.slice(0, 1), { warmUp: 20, rounds, block: 20 });
const rows = program.args.map((dir, side) => [dir, ...cells(w2, side), ...cells(w4, side)]);
console.log(toMarkdown([["Checkout", "W2, ms", "Times the first", "W4, ms", "Times the first"], ...rows]));
