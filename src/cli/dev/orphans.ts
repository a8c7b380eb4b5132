import { ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename } from "node:path";

let isWatching = false;

/**
 * From now on, each workerd ends with this process, even on `kill -9`; left alone, it would keep the port and go on
 * writing to the state. Miniflare does not give out its process id, so we watch for the spawn.
 */
export function preventOrphans(): void {
  // Windows ends a process's children by itself.
  if (isWatching || process.platform === "win32") return;
  isWatching = true;
  subscribe("child_process", watch);
}

function watch(message: unknown): void {
  const child = message instanceof Object && "process" in message ? message.process : undefined;
  if (!(child instanceof ChildProcess)) return;

  child.once("spawn", () => {
    if (basename(child.spawnfile) !== "workerd") return;
    // `read` returns when our end of the pipe closes, which the kernel sees to.
    const guard = spawn("/bin/sh", ["-c", `read _; kill -9 ${child.pid}`], { stdio: ["pipe", "ignore", "ignore"] });
    child.once("exit", () => guard.kill("SIGKILL"));
  });
}
