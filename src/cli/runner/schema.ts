import { basename } from "node:path";
import * as z from "zod";
import { Description } from "../../config/keys/fields.ts";
import { InputSchema } from "../../config/keys/input-schema.ts";
import { quote, suggest } from "../../config/report.ts";
import { keysAt } from "../../config/schema-walk.ts";
import { HeartbeatSeconds, RUNNER_LIMITS, RunnerName, RunnerToolName, Tier } from "../../contract/runners.ts";

/** Leaves room for stderr and truncation notices within the server's output limit. */
const MAX_OUTPUT_BYTES = 10_000_000;
const SHELL = /^(a|ba|da|k|z|c|tc|fi)?sh$/;

const Text = z.string().refine((text) => !text.includes("\0"), "a NUL character is not allowed; remove it");

const VariableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "a variable's name is letters, digits and _")
  .refine((name) => name.toUpperCase() !== "HOLDFAST_TOKEN", "a tool never gets the runner's token; remove this");

/** An input is always a whole argument, or the whole value of an option. There are no templates. */
const InputArgument = z.strictObject({
  input: z.string(),
  option: z
    .string()
    .regex(/^--?\w[\w.-]*=?$/, "write one option, such as -m or --format=")
    .optional(),
  allow_dash: z.boolean().default(false),
});
export type InputArgument = z.infer<typeof InputArgument>;

const ARGV_ERROR = "write a list, such as [git, status]; there is no shell to split a string";

const processKeys = {
  cwd: Text.default("."),
  env: z.record(VariableName, Text).default({}),
  pass_env: z.array(VariableName).default([]),
  timeout_s: z.number().positive().max(86_400).default(60),
};

const Command = z
  .strictObject({
    ...processKeys,
    description: Description,
    command: z.array(z.union([Text, InputArgument], "write text in quotes, or {input: NAME}"), ARGV_ERROR).min(1),
    input_schema: InputSchema.default({ type: "object", properties: {}, additionalProperties: false }),
    stdin: z
      .union([z.strictObject({ input: z.string() }), z.literal("json")], "write json, or {input: NAME}")
      .optional(),
    max_output_bytes: z.int().min(100).max(MAX_OUTPUT_BYTES).default(MAX_OUTPUT_BYTES),
    tier: Tier.default("command_line"),
  })
  .superRefine(({ command, input_schema, stdin }, context) => {
    const inputs = keysAt(input_schema, []);
    const add = (path: PropertyKey[], message: string | undefined) =>
      message && context.addIssue({ code: "custom", path, message });
    for (const index of command.keys()) add(["command", index], argumentProblem(command, index, inputs));
    if (typeof stdin === "object") add(["stdin"], undeclared(stdin.input, inputs));
  });
export type Command = z.infer<typeof Command>;

function undeclared(name: string, inputs: string[]): string | undefined {
  return inputs.includes(name) ? undefined : `${quote(name)} is not in \`input_schema\`; ${suggest(name, inputs)}`;
}

function argumentProblem(command: (string | InputArgument)[], index: number, inputs: string[]): string | undefined {
  const argument = command[index] ?? "";
  if (typeof argument === "string") {
    const input = inputs.find((name) => argument.replaceAll(`\${${name}}`, "").includes(`{${name}}`));
    return input && `text is passed as it is written; make the input an argument of its own, as {input: ${input}}`;
  }
  if (index === 0) return "an input cannot choose the program; write its name";

  const earlier = [...command.slice(0, index), argument.option].filter((word) => typeof word === "string");
  if (expectsShellScript(earlier)) {
    return 'this would run the input as a shell command; put it after a script that reads "$1", or send it by `stdin`';
  }
  return undeclared(argument.input, inputs);
}

/** A shell runs the first non-option word after `-c` as its script. */
function expectsShellScript(words: string[]): boolean {
  const options = words.slice(words.findLastIndex((word) => !word.startsWith("-")) + 1);
  return words.some((word) => SHELL.test(basename(word))) && options.some((word) => /^-[a-zA-Z]*c/.test(word));
}

const McpServer = z.strictObject({
  ...processKeys,
  command: z.array(Text, ARGV_ERROR).min(1),
  tools: z.array(z.string()).min(1).optional(),
  tier: Tier.default("api"),
});
export type McpServer = z.infer<typeof McpServer>;

export const RunnerFile = z
  .strictObject({
    name: RunnerName,
    max_concurrent_calls: z.int().min(1).max(64).default(4),
    heartbeat_s: HeartbeatSeconds,
    commands: z
      .record(RunnerToolName, Command)
      .refine(
        (all) => Object.keys(all).length <= RUNNER_LIMITS.tools,
        `the maximum is ${RUNNER_LIMITS.tools}; remove some`,
      )
      .default({}),
    mcp_servers: z.record(RunnerToolName, McpServer).default({}),
  })
  .refine(
    ({ commands, mcp_servers }) => Object.keys({ ...commands, ...mcp_servers }).length > 0,
    "it defines no tools; add `commands` or `mcp_servers`",
  );
export type RunnerFile = z.infer<typeof RunnerFile>;
