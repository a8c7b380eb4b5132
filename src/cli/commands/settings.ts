import type { Settings } from "../../contract/settings.ts";
import { command, commandGroup, type JsonOption, parseNumber } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { dollars } from "../format.ts";
import { textOrStdin } from "../input.ts";
import { show } from "../terminal.ts";

const PATCH_EXAMPLE = `holdfast settings patch '{"budget": {"daily_usd": 50}, "timezone": "Europe/Paris"}'`;
const PRICE_EXAMPLE = "holdfast settings price anthropic/claude-haiku-4-5 --input 1 --output 5 --cache-read 0.1";

interface PriceOptions extends JsonOption {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  contextWindow?: number;
}

const describe = (current: Settings) => JSON.stringify(current, null, 2);

const showSettings = command({
  name: "show",
  description: "Show the settings",
  examples: ["holdfast settings"],
}).action(async (options: JsonOption) => show(options, await connect().request("GET /v1/settings"), describe));

const patch = command({
  name: "patch",
  description: "Change settings with a JSON merge patch, in which null removes a key",
  examples: [PATCH_EXAMPLE, "holdfast settings patch - < settings.json"],
})
  .argument("<json>", "the patch, or - to read it from standard input")
  .action(async (json: string, options: JsonOption) => {
    const client = connect();
    const body = parsePatch(await textOrStdin(json));
    show(options, await client.request("PATCH /v1/settings", { body }), describe);
  });

const price = command({
  name: "price",
  description: "Set a model's prices, in dollars per million tokens",
  examples: [PRICE_EXAMPLE, "holdfast settings price ollama/llama3 --input 0 --output 0"],
})
  .argument("<model>", "as PROVIDER/MODEL")
  .requiredOption("--input <dollars>", "for input", parseNumber)
  .requiredOption("--output <dollars>", "for output", parseNumber)
  .option("--cache-read <dollars>", "for input read from the cache", parseNumber)
  .option("--cache-write <dollars>", "for input written to the cache", parseNumber)
  .option("--context-window <tokens>", "the model's context window", parseNumber)
  .action(async (model: string, options: PriceOptions) => {
    const { input, output, cacheRead, cacheWrite, contextWindow } = options;
    const rates = { input, output, cache_read: cacheRead, cache_write: cacheWrite, context_window: contextWindow };
    const reply = await connect().request("PATCH /v1/settings", { body: { prices: { [model]: rates } } });
    show(options, reply, () => `${model} costs ${dollars(input)} in and ${dollars(output)} out, per million tokens.`);
  });

export const settings = commandGroup({
  name: "settings",
  examples: ["holdfast settings", PATCH_EXAMPLE, PRICE_EXAMPLE],
  defaultCommand: showSettings,
  subcommands: [patch, price],
});

function parsePatch(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text, (key, value) => {
      // Infinity would be serialized as null, which removes a cap.
      if (value === Infinity || value === -Infinity) throw new RangeError(`${key} is too large.`);
      return value;
    });
  } catch (error) {
    throw new CommandError(`The patch is not valid JSON. ${error}\nExample: ${PATCH_EXAMPLE}`);
  }
}
