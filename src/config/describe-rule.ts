import type { Rule } from "../contract/rules.ts";

export function describeRule({ tool, when }: Rule): string {
  return Object.keys(when).length === 0 ? `\`${tool}\`` : `\`${tool}\` when ${JSON.stringify(when)}`;
}
