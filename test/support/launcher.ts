import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const BIN = join(import.meta.dirname, "../../bin/holdfast.js");

/** What a child gets of our environment: never the developer's own keys, token or URL. */
export const CLEAN_ENV = { PATH: process.env.PATH, NODE_COMPILE_CACHE: join(tmpdir(), "node-compile-cache") };

/** `holdfast dev` as a child process, on a free port and a temporary state. */
export async function startLauncher({ env = {}, example = false, program = [BIN, "dev"] }) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-test-"));
  const state = join(dir, "state");
  const logFile = join(dir, "log");
  writeFileSync(logFile, "");
  let url: string | undefined;
  let child: ReturnType<typeof spawn> | undefined;

  async function start() {
    const port = url ? new URL(url).port : "0";
    const flags = ["--json", "--port", port, "--state", state, ...(example ? [] : ["--no-example"])];
    // A group of its own lets one signal reach workerd too; the IPC channel ends it if we die first.
    child = spawn(process.execPath, [...program, ...flags], {
      cwd: dir,
      env: { ...CLEAN_ENV, TMPDIR: dir, ...env },
      detached: true,
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        appendFileSync(logFile, chunk);
      });
    }

    const firstLine = once(createInterface(child.stdout), "line");
    const [line] = await Promise.race([firstLine, once(child, "close").then(() => ["{}"])]);
    const started = JSON.parse(line);
    if (!started.url) throw new Error(`Holdfast did not start:\n${started.error?.message ?? output}`);
    url = started.url;
  }

  async function kill() {
    const victim = child;
    child = undefined;
    if (!victim || victim.exitCode !== null || victim.signalCode !== null) return;
    const closed = once(victim, "close");
    process.kill(-victim.pid, "SIGKILL");
    await closed;
    while (url && (await isListening(url))) await sleep(5);
  }

  async function stop() {
    await kill();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  await start().catch(async (error) => {
    await stop();
    throw error;
  });
  return { url, state, logFile, start, kill, stop };
}

export function isListening(url) {
  const { hostname, port } = new URL(url);
  return new Promise((resolve) => {
    const socket = connect(Number(port), hostname);
    socket.on("error", () => resolve(false));
    socket.on("connect", () => {
      socket.destroy();
      resolve(true);
    });
  });
}
