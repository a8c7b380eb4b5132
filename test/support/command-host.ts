// Runs one `holdfast` command after another, since loading the CLI costs ten times what most commands do.
import { Readable } from "node:stream";

/** Node's own exit code for a top-level `await` that nothing will ever settle. */
const EXIT_UNSETTLED = 13;

let count = 0;

process.on("disconnect", () => process.exit(1));
process.on("message", async ({ args, env, cwd, stdin, sentinel }) => {
  process.argv.splice(2, Infinity, ...args);
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  const input = Readable.from([Buffer.from(stdin)], { objectMode: false });
  Object.defineProperty(process, "stdin", { value: input, configurable: true });

  // A command is over when a process of its own would end, so one that leaves a timer or a socket open still hangs.
  let isDone = false;
  process.channel.unref();
  process.once("beforeExit", () => {
    process.channel.ref();
    process.send({ code: isDone ? (process.exitCode ?? 0) : EXIT_UNSETTLED });
    process.exitCode = undefined;
    process.stdout.removeAllListeners("error").write(sentinel);
    process.stderr.write(sentinel);
  });
  await import(`../../src/cli/main.ts?${count++}`);
  isDone = true;
});
