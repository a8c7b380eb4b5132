import { join } from "node:path";
import { CommandError } from "../command-error.ts";
import { checkToken } from "../connect.ts";
import { readOrCreateSecret } from "../dev/variables.ts";
import { readTextIfPresent } from "../files.ts";
import type { Project } from "./project.ts";
import type { ProjectWrangler } from "./resources.ts";
import { ignoreError } from "./wrangler.ts";

/** Each secret's file in the deployment's folder. The names match those in the state folder of `holdfast dev`. */
const FILES = { HOLDFAST_ADMIN_TOKEN: "admin-token", HOLDFAST_SECRET_KEY: "secret-key" };
export type SecretName = keyof typeof FILES;
const NAMES: SecretName[] = ["HOLDFAST_ADMIN_TOKEN", "HOLDFAST_SECRET_KEY"];

/** Reads only the environment, since `.dev.vars` holds throwaway development values. */
export const secretFromEnv = (name: SecretName) => process.env[name] || undefined;

export const storedSecret = (name: SecretName, folder: string) => readTextIfPresent(join(folder, FILES[name]))?.trim();

/** Returns the secrets that the Worker lacks. Existing secrets are never changed. */
export async function missingSecrets(run: ProjectWrangler, { name, config }: Project): Promise<SecretName[]> {
  const output = await ignoreError(`Worker "${name}" not found`, run("secret", "list", "--format", "json"));
  const present: { name: string }[] = JSON.parse(output ?? "[]");
  const missing = NAMES.filter((secret) => !present.some(({ name }) => name === secret) && !config.vars?.[secret]);

  const toGenerate = missing.filter((secret) => !secretFromEnv(secret));
  if (process.env.CI && toGenerate.length > 0) {
    throw new CommandError(
      `A secret generated in CI would be lost with the machine. Set ${toGenerate.join(" and ")} in the environment, ` +
        "for example from `openssl rand -hex 32`, or deploy from your own machine first.",
    );
  }
  const token = secretFromEnv("HOLDFAST_ADMIN_TOKEN");
  if (token) checkToken(token);
  return missing;
}

/** Reads each from the environment or `folder`. A new one is saved first, as it cannot be read from Cloudflare. */
export function loadOrCreateSecrets(names: SecretName[], folder: string): Partial<Record<SecretName, string>> {
  return Object.fromEntries(
    names.map((name) => [name, secretFromEnv(name) ?? readOrCreateSecret(join(folder, FILES[name]))]),
  );
}
