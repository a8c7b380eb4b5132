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
  .argument("<dirs...>")
  .option("--rounds <count>", "of blocks", Number, 12)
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

/** Each side's median time and mean CPU for one run on each of these agents at once. */
async function measure(names: string[], plan: Plan) {
  const sides = contenders.map(({ run, settle }) => ({
    async sample() {
      const startedAt = performance.now();
      await Promise.all(names.map((agent) => run({ agent, input: PROMPTS.readFourTimes })));
      return { ms: performance.now() - startedAt };
    },
    settle,
  }));
  return (await compare(sides, plan)).map(({ timings, cpuMs }) => [median(timings.map(({ ms }) => ms)), cpuMs]);
}

const w4 = await measure(agents, { warmUp: 6, rounds: Math.ceil(rounds / 3), block: 4 });
const w2 = await measure(agents.slice(0, 1), { warmUp: 30, rounds, block: 25 });
const figures = program.args.map((_, side) => [...(w2[side] ?? []), ...(w4[side] ?? [])]);
const cell = (value: number, column: number) =>
  `${figure(value, 1)} (${figure(value / (figures[0]?.[column] ?? 0), 2)})`;
const heading = ["In ms, and as a ratio to the first", "W2", "W2's CPU", "W4", "W4's CPU"];
console.log(toMarkdown([heading, ...figures.map((row, side) => [program.args[side] ?? "", ...row.map(cell)])]));
