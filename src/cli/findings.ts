import type { Finding } from "../contract/doctor.ts";
import type { Client } from "../sdk/client/index.ts";

export const EXIT_FAILED = 1;
export const EXIT_UNCHECKED = 2;

export async function fetchFindings(
  client: Client,
  agent: string | undefined,
  { mcp }: { mcp: boolean },
): Promise<Finding[]> {
  const query = { skip: mcp ? undefined : ("mcp" as const) };
  if (agent === undefined) return Array.fromAsync(client.items("GET /v1/doctor", { query }));
  return (await client.request("GET /v1/agents/{agent}/doctor", { params: { agent }, query })).items;
}

export function worstStatus(items: Finding[]): string {
  return ["fail", "warn"].find((worst) => items.some((item) => item.status === worst)) ?? "pass";
}

export function describeFindings(items: Finding[]): string {
  const describeFinding = ({ status, check, message, remedy }: Finding) =>
    `  ${status}  ${check.padEnd(10)}  ${message}${remedy ? `\n${" ".repeat(20)}→ ${remedy}` : ""}`;
  const groups = [...Map.groupBy(items, ({ agent }) => agent)].map(([agent, findings]) =>
    [agent ?? "The deployment", ...findings.map(describeFinding)].join("\n"),
  );
  const counts = ["pass", "warn", "fail"].map(
    (wanted) => `${items.filter(({ status }) => status === wanted).length} ${wanted}`,
  );
  return [...groups, counts.join(", ")].join("\n\n");
}
