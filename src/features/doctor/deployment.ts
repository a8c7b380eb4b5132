import { getTableColumns, getTableName, sql, type Table } from "drizzle-orm";
import { secretsNamedIn } from "../../config/credentials.ts";
import type { Finding } from "../../contract/doctor.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import { fleetOf, formatOfLedger, LEDGER_FORMAT, type Platform } from "../../core/index.ts";
import { latestBudgetAlerts } from "../alerts/index.ts";
import { checkFleetCaps } from "./caps.ts";
import { checkDestinations } from "./connections.ts";
import { fail, orPass, pass, type Result, runChecks, warn } from "./finding.ts";
import { checkKeys, checkSecrets } from "./secrets.ts";
import { checkOutbox } from "./work.ts";

/** The sweep records its time once an hour. */
const SILENT_CRON_MS = 2 * HOUR_MS;
/** A cap raises one alert per period for each value that it is set to, so this covers a month. */
const ALERTS_READ = 50;

export function checkDeployment(platform: Platform): Promise<Finding[]> {
  const { ledger, secrets, hasSecretKey } = platform;
  const fleet = (async () => fleetOf(platform).health())();
  const now = Date.now();
  return runChecks(null, {
    bindings: () => checkBindings(platform),
    migrations: () => checkMigrations(platform),
    keys: async () =>
      hasSecretKey
        ? checkKeys(await secrets.checkKeys())
        : [fail("No secret can be stored or read.", "Run `wrangler secret put HOLDFAST_SECRET_KEY`.")],
    secrets: async () =>
      checkSecrets([...new Set(secretsNamedIn((await fleet).settings).map(({ text }) => text))], secrets),
    caps: async () =>
      checkFleetCaps((await fleet).settings, (await fleet).accounts, await latestBudgetAlerts(ledger, ALERTS_READ)),
    alerts: async () => checkDestinations((await fleet).settings.alerts, platform),
    cron: async () => [checkCron((await fleet).sweptAt, now)],
    work: async () =>
      (await fleet).settings.paused ? [warn("The fleet is paused, so nothing starts.", "Run `holdfast resume`.")] : [],
    outbox: async () => checkOutbox((await fleet).troubles),
  });
}

async function checkBindings({ missingBindings, bucket }: Platform): Promise<Result[]> {
  const missing = missingBindings();
  if (missing.length === 0) await bucket.head("doctor");
  return orPass(
    missing.map((name) => fail(`The binding ${name} is missing.`, "Put it back in wrangler.toml, and deploy again.")),
    "D1, R2, the queue and every object are bound.",
  );
}

/** Checks the actual columns. Durable Objects migrate their own storage when they start. */
async function checkMigrations({ ledger, ledgerTables }: Platform): Promise<Result[]> {
  const missingFrom = async (table: Table) => {
    const name = getTableName(table);
    const columns = await ledger.all<{ name: string }>(sql`select name from pragma_table_info(${name})`);
    if (columns.length === 0) return [name];
    return Object.values(getTableColumns(table)).flatMap((column) =>
      columns.some((row) => row.name === column.name) ? [] : `${name}.${column.name}`,
    );
  };
  const format = await formatOfLedger(ledger);
  if (format > LEDGER_FORMAT) {
    const message = `The ledger has format ${format}, from a newer release; this one has ${LEDGER_FORMAT}, and makes no backup of it.`;
    return [warn(message, "Deploy the newer release.")];
  }
  const missing = (await Promise.all(ledgerTables.map(missingFrom))).flat();
  if (missing.length === 0) return [pass("The ledger has every table and column of this release.")];
  return [fail(`The ledger lacks ${missing.join(", ")}.`, "Run `wrangler d1 migrations apply LEDGER --remote`.")];
}

function checkCron(sweptAt: number, now: number): Result {
  const remedy = 'Check that wrangler.toml has `crons = ["* * * * *"]`, and deploy again.';
  if (sweptAt === 0) return warn("The Cron Trigger has not fired yet.", `Wait a minute, or else: ${remedy}`);
  if (now - sweptAt < SILENT_CRON_MS) return pass("The Cron Trigger fires.");
  return fail("The Cron Trigger has stopped, so nothing revives an agent whose alarm is lost.", remedy);
}
