import { spawn } from "node:child_process";
import { once } from "node:events";
import { KIB } from "../../contract/limits.ts";
import { capture } from "./capture.ts";

/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 2000;
const MAX_STDERR_BYTES = 256 * KIB;

/** Waits on a pipe that only the runner holds, so the group is killed even if the runner gets SIGKILL. */
const WATCHER = 'read _; kill -s KILL -- "-$0"';

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  stdin: string;
  maxOutputBytes: number;
  /** Kills the process group. */
  signal: AbortSignal;
}

export interface Exit {
  /** Null if a signal ended it. */
  code: number | null;
  /** Whether it was still running when the launch's signal was aborted. */
  stopped: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program in its own process group, and kills the group when it exits. Rejects only if it cannot start. */
export async function runProcessGroup({ argv, cwd, env, stdin, maxOutputBytes, signal }: Launch): Promise<Exit> {
  signal.throwIfAborted();
  const [program = "", ...args] = argv;
  const child = spawn(program, args, { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, "error"))[0];

  const watcher = spawn("/bin/sh", ["-c", WATCHER, String(pid)], {
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  }).on("error", () => {});
  const stdout = capture(child.stdout, maxOutputBytes);
  const stderr = capture(child.stderr, Math.min(maxOutputBytes, MAX_STDERR_BYTES));
  // The program may exit without reading stdin.
  child.stdin.on("error", () => {}).end(stdin);

  let stopped = false;
  let killTimer: NodeJS.Timeout | undefined;
  const stop = () => {
    if (killTimer) return;
    stopped = child.exitCode === null && child.signalCode === null;
    signalGroup(pid, "SIGTERM");
    killTimer = setTimeout(() => {
      signalGroup(pid, "SIGKILL");
      // A process that has left the group could keep these open forever.
      child.stdout.destroy();
      child.stderr.destroy();
    }, GRACE_MS);
  };
  signal.addEventListener("abort", stop);
  child.on("exit", stop);

  await once(child, "close");
  signal.removeEventListener("abort", stop);
  clearTimeout(killTimer);
  signalGroup(pid, "SIGKILL");
  watcher.kill("SIGKILL");
  return { code: child.exitCode, stopped, stdout: stdout(), stderr: stderr() };
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch {
    // The group has already exited.
  }
}
