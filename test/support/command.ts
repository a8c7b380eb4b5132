import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { BIN, CLEAN_ENV } from "./launcher.ts";

const HOST = join(import.meta.dirname, "command-host.ts");
/** These commands run until they are stopped, so each needs its own process. */
const SERVERS = ["dev", "runner"];

const idleHosts = new Set();

/**
 * Starts the `holdfast` command. Awaiting it gives `{code, stdout, stderr}`; until then it has `child`, and `output`
 * with what has been printed so far. It runs in a process that earlier commands have used, unless `fresh` is set.
 */
export function holdfastCommand(
  args,
  { env = {}, cwd = tmpdir(), stdin = "", fresh = SERVERS.includes(args[0]) } = {},
) {
  const output = { stdout: "", stderr: "" };
  const { child, exitCode } = (fresh ? inOwnProcess : inHost)(
    { args, env: { ...CLEAN_ENV, ...env }, cwd, stdin },
    output,
  );

  let isOver = false;
  const ended = exitCode.then((code) => {
    isOver = true;
    return { code, ...output };
  });
  onTestFinished(async () => {
    if (!isOver) child.kill("SIGKILL");
    await ended;
  });
  return Object.assign(ended, { child, output });
}

function inOwnProcess({ args, env, cwd, stdin }, output) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  // It may well exit without reading.
  child.stdin.on("error", () => {}).end(stdin);
  return { child, exitCode: once(child, "close").then(([code]) => code) };
}

function inHost(command, output) {
  const [child = startHost()] = idleHosts;
  idleHosts.delete(child);
  const sentinel = randomUUID();
  child.send({ ...command, sentinel });

  const { promise: exitCode, resolve } = Promise.withResolvers();
  // A command may end its process, as `--help` does.
  child.once("close", resolve);
  const printed = ["stdout", "stderr"].map((name) => readToSentinel(child[name], { sentinel, output, name }));
  Promise.all([once(child, "message"), ...printed]).then(([[{ code }]]) => {
    child.off("close", resolve);
    idleHosts.add(child);
    resolve(code);
  }, resolve);
  return { child, exitCode };
}

function startHost() {
  const child = spawn(process.execPath, [HOST], {
    env: CLEAN_ENV,
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    serialization: "advanced",
  });
  return child.once("exit", () => idleHosts.delete(child));
}

function readToSentinel(stream, { sentinel, output, name }) {
  return new Promise((resolve) => {
    stream.setEncoding("utf8").on("data", function append(text) {
      output[name] += text;
      if (!output[name].endsWith(sentinel)) return;
      output[name] = output[name].slice(0, -sentinel.length);
      resolve(stream.off("data", append));
    });
  });
}
