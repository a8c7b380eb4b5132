import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { bundle } from "../../src/cli/dev/bundle.ts";

export const BIN = join(import.meta.dirname, "../../bin/holdfast.js");

/** A child process's environment. It never includes the developer's own keys, token or URL. */
export const CLEAN_ENV = {
  PATH: process.env.PATH,
  XDG_CONFIG_HOME: join(tmpdir(), "holdfast-test-config"),
  NODE_COMPILE_CACHE: join(tmpdir(), "node-compile-cache"),
};

const entryOf = (worker = "production-worker.ts") => join(import.meta.dirname, worker);

/** Fills the cache before the test processes start, which would each build the same bundle. */
export const prebuild = (worker?) => bundle(entryOf(worker));

/**
 * Holdfast on a free port and a temporary state. workerd is a child of this process, and runs production-worker.ts or
 * the file of this folder that `worker` names. `program` runs a launcher as a process of its own instead.
 */
export async function startLauncher({ env = {}, worker, program }) {
  const dir = mkdtempSync(join(program ? tmpdir() : fastestTmpdir(), "holdfast-test-"));
  const state = join(dir, "state");
  const logFile = join(dir, "log");
  writeFileSync(logFile, "");
  const log = (text) => existsSync(logFile) && appendFileSync(logFile, text);
  let url: string | undefined;
  let running: { kill(): Promise<void> } | undefined;

  async function start() {
    const port = url ? Number(new URL(url).port) : 0;
    const launchIt = program ? launchInSubprocess : (await import("./launch-here.ts")).launchHere;
    ({ url, ...running } = await launchIt({ program, main: entryOf(worker), dir, state, port, env, log }));
  }

  async function kill() {
    const launched = running;
    running = undefined;
    await launched?.kill();
    while (launched && (await isListening(url))) await sleep(5);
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

/** workerd waits for the disk at every commit. In memory it does not, and a `kill -9` loses just as little. */
function fastestTmpdir() {
  if (!existsSync("/dev/shm")) return tmpdir();
  const { bavail, bsize } = statfsSync("/dev/shm");
  return bavail * bsize > 2 ** 31 ? "/dev/shm" : tmpdir();
}

async function launchInSubprocess({ program, dir, state, port, env, log }) {
  // A group of its own lets one signal reach workerd too; the IPC channel ends it if we die first.
  const child = spawn(process.execPath, [...program, "--json", "--port", `${port}`, "--state", state], {
    cwd: dir,
    env: { ...CLEAN_ENV, TMPDIR: dir, ...env },
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
      log(chunk);
    });
  }

  async function kill() {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    await closed;
  }

  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), closed.then(() => ["{}"])]);
  const { url, error } = JSON.parse(line);
  if (url) return { url, kill };
  await kill();
  throw new Error(`Holdfast did not start:\n${error?.message ?? output}`);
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
