import { InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../contract/errors.ts";
import { command, type JsonOption } from "../command.ts";
import { parseSafeUrl } from "../connect.ts";
import { allowOrigin, connectTo } from "../deploy/check.ts";
import type { DeployOptions } from "../deploy/deploy.ts";
import { storedSecret } from "../deploy/secrets.ts";
import { describeFindings, EXIT_FAILED, EXIT_UNCHECKED, fetchFindings, worstStatus } from "../findings.ts";
import { columns } from "../format.ts";
import { printErr, show } from "../terminal.ts";

interface Options extends DeployOptions, JsonOption {
  url?: string;
  dryRun?: boolean;
}

/** Imported lazily, so that other commands start faster. */
const load = () => import("../deploy/deploy.ts");

export const deploy = command({
  name: "deploy",
  examples: [
    "holdfast deploy --dry-run",
    "wrangler login && holdfast deploy",
    "holdfast deploy --name staging --pages",
    "holdfast deploy --config wrangler.toml --url https://example.com/agents",
  ],
})
  .option("--name <name>", "the Worker's name, and the prefix of its resources", parseName, "holdfast")
  .addOption(new Option("--config <file>", "deploy your own Worker that embeds Holdfast").conflicts("name"))
  .option("--pages", "also deploy the dashboard to Pages")
  .option("--url <url>", "the API's URL (default: the Worker's root on workers.dev)")
  .option("--dry-run", "build and check the Worker, with no account and no network")
  .addHelpText("after", "\nExit codes:\n  0 healthy, 1 the deploy or a check failed, 2 deployed but not checked")
  .action((options: Options) => (options.dryRun ? showPlan(options) : deployAndCheck(options)));

async function showPlan(options: Options): Promise<void> {
  const { report, ...plan } = await (await load()).plan(options);
  printErr(report);
  show(options, plan, ({ name, database = "", buckets, queues, pages }) => {
    const rows = [
      ["Worker", name],
      ["D1", database],
      ["R2", buckets.join(", ")],
      ["Queues", queues.join(", ")],
      ...(pages ? [["Pages", pages]] : []),
    ];
    return `Nothing was sent. A deploy uses these, and creates any that are missing:\n\n${columns(rows)}`;
  });
}

async function deployAndCheck(options: Options): Promise<void> {
  const customUrl = options.url && parseSafeUrl(options.url, "--url");
  const { name, worker, pages } = await (await load()).deploy(options);
  const url = customUrl ?? worker.url;

  async function check() {
    const client = await connectTo(url, worker);
    if (pages) await allowOrigin(client, pages.url);
    const items = await fetchFindings(client, undefined, { mcp: true });
    return { status: worstStatus(items), items };
  }
  const doctor = await check().catch((error: unknown) => {
    printErr(`error: ${name} is deployed, but could not be checked. ${messageOf(error)} Then deploy again.`);
    return null;
  });
  if (doctor === null) process.exitCode = EXIT_UNCHECKED;
  else if (doctor.status === "fail") process.exitCode = EXIT_FAILED;

  const { uploaded, folder } = worker;
  const secrets = Object.keys(worker.secrets);
  const result = { name, url: url ?? null, uploaded, secrets_set: secrets, folder, pages: pages ?? null, doctor };
  show(options, result, () =>
    [
      doctor && `${describeFindings(doctor.items)}\n`,
      `${name} is ${uploaded ? "deployed" : "up to date"}${url ? `, at ${url}` : ""}`,
      pages && `The dashboard is also at ${pages.url}`,
      storedSecret("HOLDFAST_SECRET_KEY", folder) &&
        `Its secret key is in ${folder}\nKeep a copy of that folder: secrets cannot be read back from Cloudflare.`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

/** Accepts a name that is valid for a Worker, a bucket and a queue, with room for their suffixes. */
function parseName(text: string): string {
  // The Worker recognizes its dead-letter queue by the suffix "-dead-jobs".
  if (/^[a-z0-9][a-z0-9-]{1,38}[a-z0-9]$/.test(text) && !text.endsWith("-dead")) return text;
  throw new InvalidArgumentError('Use 3 to 40 of a-z, 0-9 and -, with no - at either end and no "-dead" at the end.');
}
