import type { ModelOptions, ReasoningEffort, ToolCallFormat } from "../../../../src/contract/providers.ts";
import { Field, jsonIn, optionsOf, type Values } from "../../ui/form.tsx";
import { isObject } from "./rebase.ts";

const EFFORTS: ReasoningEffort[] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const FORMATS: ToolCallFormat[] = ["native", "auto", "hermes", "hermes_xml", "json"];
const SECONDS = { type: "number", min: 0, step: "any" } as const;

export const orDefault = (values: readonly string[], blank = "default") => (
  <select>{optionsOf(["", ...values], (value) => value || blank)}</select>
);

/** What a provider and a profile can both say about how a model is called. */
export function OptionFields({ options = {} }: { options?: ModelOptions }) {
  const { structured_output: structured, extra_body: extra } = options;
  return (
    <>
      <div className="pair">
        <Field
          label="Reasoning effort"
          name="effort"
          defaultValue={options.reasoning_effort}
          control={orDefault(EFFORTS)}
        />
        <Field
          label="Tool call format"
          name="format"
          defaultValue={options.tool_call_format}
          control={orDefault(FORMATS)}
        />
      </div>
      <div className="pair">
        <Field label="Seconds a call" name="timeout" defaultValue={options.timeout_s} {...SECONDS} />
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
          control={orDefault(["on", "off"])}
        />
      </div>
      <Field
        label="Extra body, as JSON"
        name="extra"
        defaultValue={extra && JSON.stringify(extra)}
        placeholder='{"top_k": 20}'
        hint="Only fields that cannot raise a call's cost are taken."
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
    extra_body: replacing(before.extra_body, jsonIn(values, "extra")),
  };
}

/** A merge patch keeps the keys that it does not mention. */
export function replacing(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  return Object.fromEntries(
    Object.keys({ ...before, ...after }).map((key) => [key, replacing(before[key], after[key])]),
  );
}

export const summaryOf = ({ reasoning_effort, tool_call_format, timeout_s, extra_body }: ModelOptions): string =>
  [
    reasoning_effort && `${reasoning_effort} effort`,
    tool_call_format && `${tool_call_format} calls`,
    timeout_s && `${timeout_s} s`,
    ...Object.keys(extra_body ?? {}),
  ]
    .filter(Boolean)
    .join(", ");
