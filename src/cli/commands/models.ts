import { InvalidArgumentError, Option } from "commander";
import type { ModelReport } from "../../contract/model-check.ts";
import { isBuiltin, PRESETS } from "../../contract/presets.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { EXIT_FAILED } from "../findings.ts";
import { dollars } from "../format.ts";
import { show } from "../terminal.ts";

const CHECK_EXAMPLE = "holdfast models check claude-haiku-4-5";
const ADD_EXAMPLE = "holdfast models add gpu http://127.0.0.1:9000/v1 --local";

const check = command({
  name: "check",
  description: "Test a model's key, streaming, tools, usage and price with three small, real calls",
  examples: [CHECK_EXAMPLE, "holdfast models check ollama/qwen3:8b"],
})
  .argument("<model>", "as written in agent.yaml")
  .addHelpText("after", "\nExit codes:\n  0 everything works, 1 a check failed")
  .action(async (model: string, options: JsonOption) => {
    const report = await connect().request("POST /v1/models/check", { body: { model } });
    show(options, report, () => describe(model, report));
    if (!report.ok) process.exitCode = EXIT_FAILED;
  });

function describe(model: string, { ok, checks, cost_usd }: ModelReport): string {
  const lines = checks.map(({ name, ok, message }) => `  ${ok ? "pass" : "fail"}  ${name.padEnd(14)}  ${message}`);
  return [...lines, "", `${model} ${ok ? "works" : "has a problem"}. The check cost ${dollars(cost_usd)}.`].join("\n");
}

interface AddOptions extends JsonOption {
  protocol: string;
  local?: boolean;
  keySecret?: string;
  header?: Record<string, string>;
}

const add = command({
  name: "add",
  description: "Add a model server as a provider",
  examples: [ADD_EXAMPLE, "holdfast models add acme https://llm.example.com/v1 --key-secret ACME_KEY"],
})
  .argument("<provider>", "its name, as in PROVIDER/MODEL")
  .argument("<base-url>", "its address, which usually ends in /v1")
  .addOption(
    new Option("--protocol <name>").choices(["openai-chat", "openai-responses", "anthropic"]).default("openai-chat"),
  )
  .option("--local", "it runs on your own hardware, so its models need no price")
  .option("--key-secret <name>", "the secret that holds its API key")
  .option("--header <header>", "send 'NAME: VALUE' with each request; may be repeated", parseHeader)
  .action(async (name: string, base_url: string, options: AddOptions) => {
    if (isBuiltin(name)) throw new CommandError(`${name} already exists as a built-in provider. Choose another name.`);
    const client = connect();
    const { providers } = await client.request("GET /v1/settings");
    if (Object.hasOwn(providers, name) || PRESETS.has(name)) {
      const patch = `holdfast settings patch '${JSON.stringify({ providers: { [name]: { base_url } } })}'`;
      throw new CommandError(`The provider ${name} already exists. Choose another name, or change it with:\n${patch}`);
    }
    const { protocol, local, keySecret: api_key_secret, header: headers } = options;
    const body = { providers: { [name]: { protocol, base_url, local, api_key_secret, headers } } };
    const settings = await client.request("PATCH /v1/settings", { body });
    show(options, settings, () => `Added ${name}. Try one of its models:\n\n  holdfast models check ${name}/MODEL`);
  });

function parseHeader(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^:]+):(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as 'NAME: VALUE'.");
  return { ...earlier, [name.trim()]: value.trim() };
}

export const models = commandGroup({
  name: "models",
  examples: [CHECK_EXAMPLE, ADD_EXAMPLE],
  subcommands: [check, add],
});
