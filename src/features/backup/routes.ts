import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { HoldfastError } from "../../contract/errors.ts";
import { formatOfLedger, LEDGER_FORMAT } from "../../core/ledger/format.ts";
import { refuseNewer } from "../../storage/format.ts";
import { randomId } from "../../storage/ids.ts";
import { isoTime, readCursor, toPage } from "../../storage/paging.ts";
import { fleetOf, ledgerOf } from "../../worker/env.ts";
import { type App, route } from "../../worker/http/route.ts";
import { audit } from "../../worker/routes/access.ts";
import { readBlobs } from "../backup/blobs.ts";
import { readLedger } from "../backup/ledger.ts";
import { FORMATS, listStores, storeOf } from "./stores.ts";

export function backupRoutes(app: App): void {
  route(app, "POST /v1/backup", async (call) => {
    // Throws during a restore.
    await fleetOf(call.env).currentSettings();
    // This release would leave out the columns that it does not know.
    refuseNewer("The ledger", await formatOfLedger(ledgerOf(call.env)), LEDGER_FORMAT);
    const id = randomId();
    await audit(call, "backup.started", { id });
    return { id, created_at: isoTime(Date.now()), release: manifest.version, formats: FORMATS };
  });

  route(app, "GET /v1/backup/stores", async ({ env, query: { cursor, limit } }) => {
    const stores = await listStores(env);
    const after = readCursor(cursor, z.string());
    const start = after === undefined ? 0 : stores.indexOf(after) + 1;
    if (after !== undefined && start === 0)
      throw new HoldfastError("conflict", `${after} has been deleted since the page before. List the stores again.`);
    return toPage(stores.slice(start), limit, { position: (name) => name, item: (name) => ({ name }) });
  });

  route(app, "GET /v1/backup/pages", async ({ env, query: { store, cursor } }) => {
    const read = () => {
      if (store === "ledger") return readLedger(env.LEDGER, cursor);
      return store === "blobs" ? readBlobs(env.BLOBS, cursor) : storeOf(env, store).read(cursor);
    };
    return { store, first: cursor === undefined, tables: [], entries: [], blobs: [], ...(await read()) };
  });
}
