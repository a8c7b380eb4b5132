import type { Feature } from "../../core/index.ts";
import { folderMethods, listChanges } from "./changes.ts";
import { compareFolder, confirmVersions } from "./compare.ts";
import { closeExpired, eraseUploads, newUploadMethods, nextExpiry, uploadMethods } from "./uploads.ts";

export const folders: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/changes": (host, { query }) => listChanges(host, query.since),
    "POST /v1/agents/{agent}/compare": (host, { body }) => compareFolder(host, body.files),
    "POST /v1/agents/{agent}/versions/confirm": async (host, { body }) => ({
      confirmed: await confirmVersions(host, body.ids),
    }),
  },
  methods: [folderMethods, newUploadMethods, uploadMethods],
  attach: (host) => ({
    beforeFirstCommit: true,
    runDueWork: () => closeExpired(host),
    dueAt: () => nextExpiry(host),
    erase: () => eraseUploads(host.db),
  }),
};
