import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { HoldfastError } from "../../contract/errors.ts";
import { fleetOf, formatOfLedger, LEDGER_FORMAT, type RouteHandlers, writeAudit } from "../../core/index.ts";
import { refuseNewer } from "../../storage/format.ts";
import { randomId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { readBlobs } from "./blobs.ts";
import { readLedger } from "./ledger.ts";
import { restoreRoutes } from "./restore-routes.ts";
import { formatsOf, listStores, storeOf } from "./stores.ts";

export const routes: RouteHandlers = {
  ...restoreRoutes,

  "POST /v1/backup": async (call) => {
    // Throws during a restore.
    await fleetOf(call.platform).currentSettings();
    // This release would leave out the columns that it does not know.
    refuseNewer("The ledger", await formatOfLedger(call.platform.ledger), LEDGER_FORMAT);
    const id = randomId();
    await writeAudit(call, "backup.started", { id });
    return { id, created_at: isoTime(Date.now()), release: manifest.version, formats: formatsOf(call.platform) };
  },

  "GET /v1/backup/stores": async ({ platform, query: { cursor, limit } }) => {
    const stores = await listStores(platform);
    const after = readCursor(cursor, z.string());
    const start = after === undefined ? 0 : stores.indexOf(after) + 1;
    if (after !== undefined && start === 0)
      throw new HoldfastError("conflict", `${after} has been deleted since the page before. List the stores again.`);
    return toPage(stores.slice(start), limit, { position: (name) => name, item: (name) => ({ name }) });
  },

  "GET /v1/backup/pages": async ({ platform, query: { store, cursor } }) => {
    const read = () => {
      if (store === "ledger") return readLedger(platform, cursor);
      return store === "blobs" ? readBlobs(platform.bucket, cursor) : storeOf(platform, store).read(cursor);
    };
    return { store, first: cursor === undefined, tables: [], entries: [], blobs: [], ...(await read()) };
  },
};
