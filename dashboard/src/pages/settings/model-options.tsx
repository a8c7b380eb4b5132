import type { ModelOptions, ReasoningEffort, ToolCallFormat } from "../../../../src/contract/providers.ts";
import { Field, parseJsonField, renderOptions, type Values } from "../../ui/form.tsx";
import { isObject } from "./rebase.ts";

const EFFORTS: ReasoningEffort[] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const FORMATS: ToolCallFormat[] = ["native", "auto", "hermes", "hermes_xml", "json"];
const SECONDS = { type: "number", min: 0, step: "any" } as const;

export const selectWithDefault = (values: readonly string[], blank = "default") => (
  <select>{renderOptions(["", ...values], (value) => value || blank)}</select>
);

/** The model options shared by providers and profiles. */
export function OptionFields({ options = {} }: { options?: ModelOptions }) {
  const { structured_output: structured, extra_body: extra } = options;
  return (
    <>
      <div className="pair">
        <Field
          label="Reasoning effort"
          name="effort"
          defaultValue={options.reasoning_effort}
          control={selectWithDefault(EFFORTS)}
        />
        <Field
          label="Tool call format"
          name="format"
          defaultValue={options.tool_call_format}
          control={selectWithDefault(FORMATS)}
        />
      </div>
      <div className="pair">
        <Field label="Seconds per call" name="timeout" defaultValue={options.timeout_s} {...SECONDS} />
        <Field label="Seconds of silence" name="silence" defaultValue={options.silence_timeout_s} {...SECONDS} />
      </div>
      <div className="pair">
        <Field
          label="Seconds to wait in an outage"
          name="outage"
          defaultValue={options.outage_timeout_s}
          {...SECONDS}
        />
        <Field
          label="Structured output"
          name="structured"
          defaultValue={structured === undefined ? "" : structured ? "on" : "off"}
          control={selectWithDefault(["on", "off"])}
        />
      </div>
      <Field
        label="Extra body, as JSON"
        name="extra"
        defaultValue={extra && JSON.stringify(extra)}
        placeholder='{"top_k": 20}'
        hint="Only fields that cannot raise a call's cost are allowed."
        control={<textarea rows={2} />}
      />
    </>
  );
}

/** The merge patch that turns `before` into what the fields hold. */
export function optionsPatch(values: Values, before: ModelOptions = {}) {
  const { text, number } = values;
  return {
    reasoning_effort: text("effort") || null,
    tool_call_format: text("format") || null,
    timeout_s: number("timeout"),
    silence_timeout_s: number("silence"),
    outage_timeout_s: number("outage"),
    structured_output: text("structured") ? text("structured") === "on" : null,
    extra_body: replacementPatch(before.extra_body, parseJsonField(values, "extra")),
  };
}

/** Builds a merge patch that replaces `before` entirely, by setting removed keys to null. */
export function replacementPatch(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  return Object.fromEntries(
    Object.keys({ ...before, ...after }).map((key) => [key, replacementPatch(before[key], after[key])]),
  );
}

export const summarizeOptions = ({ reasoning_effort, tool_call_format, timeout_s, extra_body }: ModelOptions): string =>
  [
    reasoning_effort && `${reasoning_effort} effort`,
    tool_call_format && `${tool_call_format} calls`,
    timeout_s && `${timeout_s} s`,
    ...Object.keys(extra_body ?? {}),
  ]
    .filter(Boolean)
    .join(", ");
