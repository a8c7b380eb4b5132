import { describeRule } from "../../config/describe-rule.ts";
import { quote } from "../../config/report.ts";
import { isJsonObject } from "../../contract/json.ts";
import type { Rule } from "../../contract/rules.ts";
import type { Run } from "../../contract/runs.ts";
import { readStructured, ruleMatches, withoutFence } from "../../core/index.ts";
import type { Assertions } from "./case.ts";

type Call = Pick<Run["tool_calls"][number], "name" | "input"> & { ok: boolean };

const folded = (text: string) => text.normalize().toLowerCase().replace(/\s+/g, " ");

/** A check that did not hold. `check` names it, and is the same in every run of the case. */
export interface FailedCheck {
  check: string;
  problem: string;
}

const failed = (check: string, problem: string): FailedCheck => ({ check, problem });

export function failedAssertions(
  { contains, not_contains, equals, schema, tools_called, tools_not_called, max_usd }: Assertions,
  { answer, calls, usd }: { answer: string; calls: Call[]; usd: number },
): FailedCheck[] {
  const says = (text: string) => folded(answer).includes(folded(text));
  const matching = (rule: Rule, inDoubt: boolean) =>
    calls.filter(({ name, input }) => ruleMatches(rule, name, isJsonObject(input) ? input : {}, { inDoubt }));
  // The assertion applies to the whole answer, so any text around the JSON fails it.
  const read = schema && readStructured(answer, schema, withoutFence);
  return [
    ...contains
      .filter((text) => !says(text))
      .map((text) => failed(`contains ${text}`, `The answer lacks ${quote(text)}.`)),
    ...not_contains.filter(says).map((text) => failed(`not_contains ${text}`, `The answer has ${quote(text)}.`)),
    ...(equals === undefined || answer.trim() === equals.trim()
      ? []
      : [failed("equals", `The answer is not ${quote(equals)}.`)]),
    ...(read && "problem" in read ? [failed("schema", `The answer does not fit the schema. ${read.problem}`)] : []),
    ...tools_called
      .filter((rule) => !matching(rule, false).some(({ ok }) => ok))
      .map((rule) => failed(`tools_called ${describeRule(rule)}`, `No call of ${describeRule(rule)} ended ok.`)),
    ...tools_not_called
      .filter((rule) => matching(rule, true).length > 0)
      .map((rule) => failed(`tools_not_called ${describeRule(rule)}`, `It called ${describeRule(rule)}.`)),
    ...(usd > (max_usd ?? Infinity) ? [failed("max_usd", `It cost $${usd}, more than $${max_usd}.`)] : []),
  ];
}
