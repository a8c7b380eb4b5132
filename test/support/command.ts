import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { onTestFinished } from "vitest";
import { BIN, CLEAN_ENV } from "./launcher.ts";

/**
 * Starts the `holdfast` command. Awaiting it gives `{code, stdout, stderr}`; until then it has
 * `child`, and `output` with what has been printed so far.
 */
export function holdfastCommand(args, { env = {}, cwd = tmpdir(), stdin = "" } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...CLEAN_ENV, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  // It may well exit without reading.
  child.stdin.on("error", () => {}).end(stdin);

  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  return Object.assign(ended, { child, output });
}
