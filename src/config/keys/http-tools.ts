import * as z from "zod";
import { Risk } from "../../contract/agents.ts";
import { quote, suggest } from "../report.ts";
import { keysAt } from "../schema-walk.ts";
import { maskSecrets, secretProblem, templateProblem } from "../templates.ts";
import { Description, refineWith, ToolName } from "./fields.ts";
import { InputSchema } from "./input-schema.ts";

const PLACEHOLDER = /\{([^{}]+)\}/g;
const SET_BY_THE_RUNTIME = ["host", "content-length", "transfer-encoding", "connection", "upgrade", "idempotency-key"];

const HeaderName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, "a header's name is letters, digits and -, with no spaces or colon")
  .refine((name) => !SET_BY_THE_RUNTIME.includes(name.toLowerCase()), "Holdfast sets this header itself; remove it");

export const Headers = z
  .record(HeaderName, z.string().max(8000).superRefine(refineWith(headerProblem)))
  .refine(
    (headers) => new Set(Object.keys(headers).map((name) => name.toLowerCase())).size === Object.keys(headers).length,
    "two headers differ only in letter case; keep one",
  );

const HttpTool = z
  .strictObject({
    description: Description,
    method: z
      .string()
      .toUpperCase()
      .pipe(z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]))
      .default("POST"),
    url: z.string().trim().max(2000).superRefine(refineWith(urlProblem)),
    headers: Headers.default({}),
    /** Inputs that the runtime fills from templates; the model neither sees nor overrides them. */
    bind: z.record(z.string().min(1), z.string().max(2000).superRefine(refineWith(templateProblem))).default({}),
    input_schema: InputSchema.default({ type: "object", properties: {} }),
    risk: Risk.default("external_side_effect"),
    idempotent: z.boolean().default(false),
    expect: z.record(z.string(), z.unknown()).optional(),
    max_calls: z.int().min(1).max(10_000).optional(),
    timeout_s: z.number().positive().max(600).default(30),
  })
  .superRefine(({ url, bind, input_schema }, context) => {
    if (urlProblem(url) !== undefined) return;
    const inputs = [...keysAt(input_schema, []), ...Object.keys(bind)];
    for (const [written, name = ""] of maskSecrets(url, "").matchAll(PLACEHOLDER)) {
      if (inputs.includes(name)) continue;
      const message = `${quote(written)} is neither in \`input_schema\` nor in \`bind\`; ${suggest(name, inputs)}`;
      context.addIssue({ code: "custom", path: ["url"], message });
    }
  });
export type HttpToolSpec = z.infer<typeof HttpTool>;

export const HttpTools = z.record(ToolName, HttpTool).default({});

export function urlProblem(written: string): string | undefined {
  const malformed = secretProblem(written);
  if (malformed !== undefined) return malformed;
  // A secret at the start holds the scheme and the host.
  const url = (written.startsWith("${") ? "https://" : "") + maskSecrets(written, "secret");
  if (url.includes("{{")) return "a template works only in `bind`; bind a name to it, and write {name} here";
  if (/[{}]/.test(url.replace(PLACEHOLDER, ""))) return "its braces do not pair up; write an input as {name}";
  const origin = /^(?:[^/?#]*\/{2,})?[^/?#]*/.exec(url)?.[0] ?? "";
  if (origin.includes("{")) return "an input cannot choose the scheme, host or port; put it in the path or the query";
  if (origin.includes("@")) return "a URL cannot hold a user or password; send them in `headers`, as a secret";
  const isPlain = /^https?:\/\/[^/]*[^/:]$/i.test(origin) && !/[\s\\\p{Cc}]/u.test(url) && URL.canParse(origin);
  return isPlain ? undefined : "write a whole URL with no spaces, such as https://example.com/path";
}

function headerProblem(value: string): string | undefined {
  if (!/^[\t -~]*$/.test(value)) return "a header's value is one line of ASCII";
  if (/\{\{/.test(value)) return secretProblem(value) ?? "a template works only in `bind`";
  return secretProblem(value);
}
