import * as z from "zod";
import type { Feature, Platform } from "../../core/index.ts";
import type { Outbox } from "../../storage/outbox.ts";
import { keys } from "./config.ts";
import { alertQueries } from "./ledger.ts";
import { alerts as alertsTable } from "./ledger-schema.ts";
import { type Notice, noticeOfEnd } from "./notices.ts";
import { alertMethods, Notifier, notifierOf } from "./notifier-object.ts";

const noticeSender = (outbox: Outbox, platform: Platform) =>
  outbox.sender<Notice>("notifier", (notices) => notifierOf(platform).receive(notices), {
    survivesRestore: ["configured", "erased", "runs-erased"],
  });

export const alerts: Feature = {
  keys,
  routes: () => import("./routes.ts"),
  methods: [alertMethods],
  attach(host) {
    const { agent, now } = host;
    const notices = noticeSender(host.outbox, host.platform);
    return {
      // Sent immediately, so that it arrives before any alert that `Fleet` raises about this agent.
      onConfigured: (spec) => notices.send({ kind: "configured", agent, destinations: spec.alerts }),
      onEnded(run) {
        const notice = noticeOfEnd(host, run);
        if (notice) notices.add(notice);
      },
      eraseRuns: (runs) => notices.send({ kind: "runs-erased", runs }),
      erase: () => notices.send({ kind: "erased", agent, at: now() }),
    };
  },
  onAlert(outbox, platform) {
    const notices = noticeSender(outbox, platform);
    return (alert) => notices.add({ kind: "alert", alert, at: Date.now() });
  },
  objects: { Notifier },
  stores: {
    list: async () => ["notifier"],
    open: (platform, store) => (store === "notifier" ? notifierOf(platform).store : undefined),
  },
  ledger: { tables: [alertsTable], queries: alertQueries },
  jobs: { delivery: (job, platform) => notifierOf(platform).deliver(z.object({ lane: z.string() }).parse(job).lane) },
  sweep: (platform) => notifierOf(platform).sweep(),
};

export { acknowledgeEscalation, alertContextOf, latestBudgetAlerts } from "./list.ts";
export { destinationsOf, notifierOf } from "./notifier-object.ts";
export { destinationLabel, fillUrl, postToUrl, type Reply, readSecretValues, type SendDeps } from "./send.ts";
export { truncate } from "./text.ts";
