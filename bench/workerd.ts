// The workerd processes that this one has started, as Linux's `/proc` shows it.
import { existsSync, readdirSync, readFileSync } from "node:fs";

const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");

export function workerdPids(): number[] {
  const children = read(`/proc/${process.pid}/task/${process.pid}/children`).split(" ").map(Number);
  return children.filter((child) => read(`/proc/${child}/comm`).trim() === "workerd");
}

/** The CPU time that they have used, on all their threads. NaN on other systems. */
export function workerdCpuMs(): number {
  const threads = workerdPids().flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`),
  );
  if (threads.length === 0) return Number.NaN;
  return threads.reduce((ms, thread) => ms + Number.parseInt(read(`${thread}/schedstat`) || "0", 10) / 1e6, 0);
}
