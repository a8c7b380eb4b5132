import type { AgentSpec } from "../../config/agent-spec.ts";
import { addedSince, chatUrlsIn, keysIn, secretsNamedIn } from "../../config/credentials.ts";
import { type AgentFormat, keysWithValues } from "../../config/format.ts";
import { looksLikeKey } from "../../config/secret-names.ts";
import { invalidAgent } from "./check.ts";

const STORE = "Store it with `holdfast secrets set NAME`";

const credentialsIn = (format: AgentFormat, spec: AgentSpec | undefined) => {
  if (!spec) return [];
  const configuration = Object.fromEntries(keysWithValues(format, spec).map(({ name, value }) => [name, value]));
  return [
    ...secretsNamedIn(configuration, spec.secret_names)
      .filter(({ text }) => looksLikeKey(text))
      .map((found) => ({ ...found, problem: `this looks like a key, not a secret's name. ${STORE}, and write NAME` })),
    ...chatUrlsIn(configuration).map((found) => ({
      ...found,
      problem: `this URL is the chat's password. ${STORE}, and write \`\${secrets.NAME}\``,
    })),
    ...keysIn(configuration).map((found) => ({
      ...found,
      problem: `this holds a key, which any \`read\` token could read. ${STORE}, and write \`\${secrets.NAME}\` in its place`,
    })),
  ];
};

/** Files are not encrypted, and any `read` token can read them. `before` is compiled only if there is a finding. */
export function checkNoNewCredentials(
  format: AgentFormat,
  after: AgentSpec,
  before: () => AgentSpec | undefined,
): void {
  const found = credentialsIn(format, after);
  const added = found.length > 0 ? addedSince(credentialsIn(format, before()), found) : [];
  if (added.length === 0) return;
  throw invalidAgent(
    added.map(({ field, problem }) => ({ severity: "error", path: "agent.yaml", message: `${field}: ${problem}` })),
  );
}
