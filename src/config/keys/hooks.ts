import * as z from "zod";
import { SecretName } from "../../contract/fields.ts";
import { ToolGlob } from "../../contract/rules.ts";
import { refineWith } from "./fields.ts";
import { urlProblem } from "./http-tools.ts";

export const HookPoint = z.enum(["run_start", "before_model", "after_model", "before_tool", "after_tool", "run_end"]);
export type HookPoint = z.infer<typeof HookPoint>;

const Hook = z
  .strictObject({
    at: HookPoint,
    /** Limits a `before_tool` or `after_tool` hook to these tools. */
    tools: z.array(ToolGlob).min(1).max(100).optional(),
    url: z.string().trim().max(2000).superRefine(refineWith(urlProblem)).optional(),
    /** Signs the call to `url`. */
    secret: SecretName.optional(),
    /** The body of a JavaScript function of `event`. */
    script: z.string().trim().min(1).max(32_000).optional(),
    timeout_s: z.number().positive().max(120).default(10),
  })
  .superRefine(({ at, tools, url, secret, script }, context) => {
    const addIssue = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if ((url === undefined) === (script === undefined)) addIssue("at", "a hook has either a `url` or a `script`");
    if (url !== undefined && secret === undefined)
      addIssue("url", "a hook's call is signed; name its key as `secret: NAME`");
    if (script !== undefined && secret !== undefined)
      addIssue("secret", "only a hook with a `url` is signed; remove it");
    if (tools && !at.endsWith("_tool")) addIssue("tools", "`tools` is for before_tool and after_tool; remove it");
  });
export interface HookSpec extends z.infer<typeof Hook> {
  /** Replaces `url` and `script` in a hook that the deployment's code adds to every agent. */
  plugin?: string;
}

export const Hooks = z.array(Hook).max(20).default([]);
