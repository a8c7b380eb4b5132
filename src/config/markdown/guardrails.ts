import * as z from "zod";
import { isJsonObject } from "../../contract/json.ts";
import { CapAction } from "../../contract/money.ts";
import { checkYaml, readYaml, type YamlFile } from "../checked-yaml.ts";
import { type BudgetSpec, CapUsd, Thresholds } from "../keys/budget.ts";
import { Flag } from "../note.ts";
import { closest, type Placed, quote, type Report } from "../report.ts";
import { type Fence, listItemText, type Outline, stripEmphasis } from "../text/markdown.ts";
import type { KeyPath } from "../text/yaml.ts";

/** The keys of the budget that `model.md` sets. */
export type Guardrails = { [Key in keyof BudgetSpec]?: Placed<BudgetSpec[Key]> };

const KEY = "cost_guardrails";

const Block = z.strictObject({
  enabled: Flag.optional(),
  daily_cap_usd: CapUsd.nullish(),
  monthly_cap_usd: CapUsd.nullish(),
  daily_cap_action: CapAction.optional(),
  monthly_cap_action: CapAction.optional(),
  warning_thresholds: Thresholds.optional(),
  alert_channel: z.string().nullish(),
});

/** One of these keys, or a misspelling of one, outside the block means that a cap is misplaced. */
const CAP_KEYS = [KEY, "daily_cap_usd", "monthly_cap_usd", "daily_cap_action", "monthly_cap_action"];
const MISPLACED_KEYS = [...CAP_KEYS, "warning_thresholds", "guardrails", "per_run_usd", "daily_usd", "monthly_usd"];

export function readGuardrails(path: string, outline: Outline, report: Report): Guardrails {
  const fences = outline.fences.filter(isYaml);
  const files = fences.flatMap(({ lines, line }) => readYaml({ path, text: lines.join("\n") }, report, line + 1) ?? []);
  const hasMisplaced = files.map((file) => checkOtherKeys(file, report)).includes(true);
  const [file, second] = files.filter(({ value }) => isJsonObject(value) && KEY in value);
  if (second) report.error(second.at(KEY), `\`${KEY}\` is written twice in this file; keep one`);
  if (!hasMisplaced && files.length === fences.length) checkOutsideYaml(path, outline, file !== undefined, report);
  if (!file || !isJsonObject(file.value)) return {};

  const own = { ...file, value: { [KEY]: file.value[KEY] }, blanks: file.blanks.filter(([first]) => first === KEY) };
  const block = checkYaml(own, z.object({ [KEY]: Block }), report)?.[KEY];
  return block ? toBudget(block, file, report) : {};
}

function isYaml({ tag }: Fence): boolean {
  return tag === "yaml" || tag === "yml";
}

function toBudget(block: z.infer<typeof Block>, file: YamlFile, report: Report): Guardrails {
  const placed = <Value>(value: Value | undefined, key: string) =>
    value === undefined ? undefined : { value, at: file.at(KEY, key) };
  const warn = (key: string, message: string) => report.warn(file.at(KEY, key), message);
  const hasCaps = Boolean(block.daily_cap_usd || block.monthly_cap_usd);
  if (hasCaps && block.enabled === undefined) {
    report.error(
      file.at(KEY),
      "These caps have no `enabled`; add `enabled: true` to enforce them, or `enabled: false`",
    );
  }
  if (hasCaps && block.enabled === false) {
    warn("enabled", "These caps are not enforced; write `enabled: true` to turn them on");
  }
  if (!block.enabled) return {};
  if (block.alert_channel && block.alert_channel !== "log_only") {
    warn(
      "alert_channel",
      "`alert_channel` has no effect; add a destination under `alerts`, in agent.yaml or the settings",
    );
  }
  for (const key of ["daily_cap_usd", "monthly_cap_usd"] as const) {
    if (block[key] !== 0) continue;
    warn(key, "In model.md, 0 means no cap; to stop paid calls, set 0 under `budget` in agent.yaml");
  }
  return {
    daily_usd: placed(block.daily_cap_usd || undefined, "daily_cap_usd"),
    monthly_usd: placed(block.monthly_cap_usd || undefined, "monthly_cap_usd"),
    daily_action: placed(block.daily_cap_action, "daily_cap_action"),
    monthly_action: placed(block.monthly_cap_action, "monthly_cap_action"),
    warn_at: placed(block.warning_thresholds, "warning_thresholds"),
  };
}

/** Returns whether any of the other keys is a misplaced cap. */
function checkOtherKeys(file: YamlFile, report: Report): boolean {
  let hasMisplaced = false;
  for (const [top, value] of keysOf(file.value)) {
    if (top === KEY) continue;
    const misplaced = pathsIn(value, [top]).find((path) => closest(String(path.at(-1)), MISPLACED_KEYS));
    if (misplaced === undefined && top !== "enabled") {
      report.warn(file.at(top), `${quote(String(top))} has no effect in this version of Holdfast; remove it`);
      continue;
    }
    const key = String(misplaced?.at(-1) ?? top);
    const remedy = closest(key, [KEY, "guardrails"])
      ? `did you mean \`${KEY}\`, at the top level?`
      : `indent it under \`${KEY}\`, where the caps are \`daily_cap_usd\` and \`monthly_cap_usd\``;
    report.error(file.at(...(misplaced ?? [top])), `${quote(key)} is not read here; ${remedy}`);
    hasMisplaced = true;
  }
  return hasMisplaced;
}

function keysOf(value: unknown): [string | number, unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isJsonObject(value) ? Object.entries(value) : [];
}

function pathsIn(value: unknown, path: KeyPath): KeyPath[] {
  return [path, ...keysOf(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key]))];
}

/** If there is a real block, a list item or a key in backticks is treated as commentary on it. */
function checkOutsideYaml(path: string, outline: Outline, hasBlock: boolean, report: Report): void {
  const fenced = outline.fences
    .filter((fence) => !hasBlock || !isYaml(fence))
    .flatMap((fence) => fence.lines.map((text, index) => ({ text, line: fence.line + 1 + index })));
  const misplaced = [...outline.prose, ...fenced].find(({ text }) => {
    const key = /^[\s{"]*([\w-]+)"?\s*[:=]/.exec(hasBlock ? text : stripEmphasis(listItemText(text) ?? text))?.[1];
    return key !== undefined && closest(key, CAP_KEYS);
  });
  if (!misplaced) return;
  report.error(
    { path, line: misplaced.line },
    `This is not read; write it as YAML under \`${KEY}:\`, in a fence tagged yaml`,
  );
}
