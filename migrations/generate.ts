// Writes the next migration of each store whose Drizzle schema has changed: npm run migrations -- NAME
import { execFileSync } from "node:child_process";

const OUTBOX = "src/ledger/outbox-schema.ts";
const STORES = {
  ledger: ["src/ledger/schema.ts"],
  agent: [
    "src/runs/schema.ts",
    "src/vault/schema.ts",
    "src/folders/schema.ts",
    "src/search/schema.ts",
    "src/vault/proposals/schema.ts",
    "src/learning/schema.ts",
    "src/evals/schema.ts",
    "src/retention/schema.ts",
    "src/triggers/*/schema.ts",
    "src/tools/*/schema.ts",
    OUTBOX,
  ],
  fleet: ["src/budget/schema.ts", "src/fleet/schema.ts", OUTBOX],
  team: ["src/teams/schema.ts", OUTBOX],
  notifier: ["src/alerts/schema.ts", OUTBOX],
};

const [name = "change"] = process.argv.slice(2);
for (const [store, schemas] of Object.entries(STORES)) {
  const driver = store === "ledger" ? [] : ["--driver", "durable-sqlite"];
  const schema = schemas.length > 1 ? `{${schemas.join(",")}}` : schemas.join();
  const options = [
    "--dialect",
    "sqlite",
    ...driver,
    "--schema",
    schema,
    "--out",
    `migrations/${store}`,
    "--name",
    name,
  ];
  execFileSync("drizzle-kit", ["generate", ...options], { stdio: "inherit" });
}
