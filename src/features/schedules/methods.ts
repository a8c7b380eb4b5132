import { agentMethods } from "../../core/index.ts";
import { fireNow } from "./fire.ts";
import { schedulesOf } from "./store.ts";

export const scheduleMethods = agentMethods("schedules", {
  run: (host, name: string, { key, waitS }: { key: string | undefined; waitS: number }) =>
    host.runs.wait(fireNow(schedulesOf(host), name, key), { waitS, notForPeople: true }),
});
