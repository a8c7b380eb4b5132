import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname, join } from "node:path";

const LAUNCHER = join(import.meta.dirname, `launcher${extname(import.meta.filename)}`);

export interface Instance {
  url: string;
  token: string;
  /** Stops the instance and deletes its data. */
  stop(): Promise<void>;
}

export async function startInstance(): Promise<Instance> {
  const isRecent = Number.parseInt(process.versions.node, 10) >= 24;
  const execPath = isRecent ? process.execPath : createRequire(import.meta.url).resolve("node/bin/node");
  const child = fork(LAUNCHER, { execPath, execArgv: [], stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const failed = exited.then(() => Promise.reject(new Error("Holdfast did not start. Its error is printed above.")));
  const { url, token }: Instance = (await Promise.race([once(child, "message"), failed]))[0];

  async function stop(): Promise<void> {
    if (child.connected) child.disconnect();
    await exited;
  }
  return { url, token, stop };
}
