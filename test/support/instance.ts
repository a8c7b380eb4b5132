import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createClient } from "../../src/sdk/client/index.ts";
import { startLauncher } from "./launcher.ts";
import { UNLISTED_PRICE_SETTING } from "./model-server/prices.ts";

/** A priced model for each protocol. The first is what agents get by default. */
export const MODELS = {
  anthropic: "anthropic/claude-haiku-4-5",
  "openai-responses": "openai/gpt-4o-mini",
  "openai-chat": "compatible/test-model",
};

/** A launcher whose providers all lead to `provider`, which is `{url, key}`. */
export async function startInstance({ provider, env = {}, settings = {}, worker, program }) {
  const adminToken = randomUUID();
  const launcher = await startLauncher({
    worker,
    program,
    env: {
      HOLDFAST_ADMIN_TOKEN: adminToken,
      ANTHROPIC_API_KEY: provider.key,
      ANTHROPIC_BASE_URL: provider.url,
      OPENAI_API_KEY: provider.key,
      OPENAI_BASE_URL: `${provider.url}/v1`,
      ...env,
    },
  });

  try {
    const client = createClient({ url: launcher.url, token: adminToken });
    const name = "COMPATIBLE_API_KEY";
    await client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value: provider.key } });
    await client.request("PATCH /v1/settings", {
      body: {
        providers: { compatible: { protocol: "openai-chat", base_url: `${provider.url}/v1`, api_key_secret: name } },
        prices: { [MODELS["openai-chat"]]: UNLISTED_PRICE_SETTING },
      },
    });
    if (Object.keys(settings).length > 0) await client.request("PATCH /v1/settings", { body: settings });
  } catch (error) {
    const log = readFileSync(launcher.logFile, "utf8");
    await launcher.stop();
    throw new Error(`Holdfast could not be set up. It logged:\n${log}`, { cause: error });
  }
  return { ...launcher, adminToken };
}
