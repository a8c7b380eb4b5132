// The workerd that this process started, as Linux's `/proc` shows it.
import { existsSync, readdirSync, readFileSync } from "node:fs";

const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");

export function workerdPid(): number | undefined {
  const children = read(`/proc/${process.pid}/task/${process.pid}/children`).split(" ").map(Number);
  return children.find((child) => read(`/proc/${child}/comm`).trim() === "workerd");
}

/** The CPU time that it has used, on all its threads. NaN on other systems. */
export function workerdCpuMs(): number {
  const pid = workerdPid();
  if (!pid) return Number.NaN;
  const nanosOf = (thread: string) => Number.parseInt(read(`/proc/${pid}/task/${thread}/schedstat`) || "0", 10);
  return readdirSync(`/proc/${pid}/task`).reduce((ms, thread) => ms + nanosOf(thread) / 1e6, 0);
}
