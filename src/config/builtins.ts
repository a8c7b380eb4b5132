import * as z from "zod";
import { HelperOptions } from "../contract/runs.ts";
import type { JsonObject } from "../models/types.ts";

export const BUILTIN_NAMES = [
  "read_file",
  "search_memory",
  "load_skill",
  "load_skill_file",
  "atomic_capture",
  "write_file",
  "edit_file",
  "list_files",
  "grep_files",
  "delete_file",
  "web_fetch",
  "run_code",
  "ask_user",
  "ask_helpers",
  "delegate",
  "set_timer",
  "send_email",
] as const;
export type BuiltinName = (typeof BUILTIN_NAMES)[number];

export const DEFAULT_BUILTINS: readonly BuiltinName[] = [
  "read_file",
  "search_memory",
  "load_skill",
  "load_skill_file",
  "atomic_capture",
  "write_file",
];

function inputs(types: Record<string, string>): JsonObject {
  return { properties: Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }])) };
}

/** Enough of each tool's input schema to tell whether a rule's `when` can ever match. */
export const BUILTIN_INPUTS: Record<BuiltinName, JsonObject> = {
  read_file: inputs({ path: "string", offset: "integer", limit: "integer" }),
  search_memory: inputs({ query: "string", in: "string", limit: "integer" }),
  load_skill: inputs({ skill_name: "string" }),
  load_skill_file: inputs({ skill_name: "string", relative_path: "string" }),
  atomic_capture: inputs({
    type: "string",
    name: "string",
    description: "string",
    confidence: "string",
    sources: "array",
    body: "string",
    supersedes: "string",
    merge_into: "string",
    expires_at: "string",
    pinned: "boolean",
    tags: "array",
  }),
  write_file: inputs({ path: "string", content: "string" }),
  edit_file: inputs({ path: "string", old_text: "string", new_text: "string", replace_all: "boolean" }),
  list_files: inputs({ prefix: "string", after: "string" }),
  grep_files: inputs({ pattern: "string", prefix: "string", after: "string", ignore_case: "boolean" }),
  delete_file: inputs({ path: "string" }),
  web_fetch: inputs({ url: "string" }),
  run_code: inputs({ code: "string", files: "array" }),
  ask_user: inputs({ question: "string" }),
  set_timer: inputs({ input: "string", in_s: "number", at: "string" }),
  send_email: inputs({ to: "string", subject: "string", text: "string" }),
  ask_helpers: z.toJSONSchema(HelperOptions.omit({ model: true }), { io: "input" }),
  delegate: inputs({ agent: "string", input: "string" }),
};

/** An agent has these by being in a team, whatever its `tools` say. */
export const TEAM_INPUTS: Record<string, JsonObject> = {
  send_channel: inputs({ channel: "string", content: "string" }),
  team_status: inputs({}),
  change_team: inputs({
    action: "string",
    member: "string",
    channel: "string",
    description: "string",
    edge: "string",
    to: "string",
    template: "string",
  }),
  make_worker: inputs({ name: "string", template: "string", listen: "array", can_send: "array" }),
};

export const SUBAGENT_INPUTS = inputs({ input: "string" });
