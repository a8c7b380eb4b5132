import { expect } from "vitest";
import { compileAgent } from "../../src/config/compile.ts";
import { agentFormat } from "../../src/worker/compiler.ts";

export const MODEL = "model: claude-haiku-4-5\n";

export function compile(files, { name = "ada", checkModel } = {}) {
  return compileAgent(agentFormat, { name, files: new Map(Object.entries(files)) }, { checkModel });
}

/** A folder whose agent.yaml has a model on line 1, and then this text. */
export const withYaml = (text, more = {}) => ({ "agent.yaml": MODEL + text, ...more });

const lines = (diagnostics, severity) =>
  diagnostics
    .filter((one) => one.severity === severity)
    .map(({ path, line, message }) => `${path}:${line ?? ""}: ${message}`);

export function specOf(files, options) {
  const { spec, diagnostics } = compile(files, options);
  expect(lines(diagnostics, "error")).toEqual([]);
  return spec;
}

export function errorsOf(files) {
  const { spec, diagnostics } = compile(files);
  expect(spec).toBeNull();
  return lines(diagnostics, "error").join("\n");
}

export function warningsOf(files, options) {
  specOf(files, options);
  return lines(compile(files, options).diagnostics, "warning").join("\n");
}
