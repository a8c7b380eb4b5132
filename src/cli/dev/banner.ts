import type { Serving } from "./serve.ts";

/** The text that `dev` prints at its start. Every indented command can be pasted unchanged. */
export function banner({ url, state, token, example }: Serving): string {
  const bearer = token ?? "$HOLDFAST_ADMIN_TOKEN";
  const authorization = `-H "Authorization: Bearer ${bearer}"`;
  const lines = [
    "Holdfast is running. Ctrl-C stops it.",
    "",
    `  Dashboard  ${url}/app/${token === null ? "" : `#token=${encodeURIComponent(token)}`}`,
    `  URL        ${url}`,
    `  Token      ${token ?? "your HOLDFAST_ADMIN_TOKEN (if it is in .dev.vars, export it for the commands below)"}`,
    `  State      ${state}`,
    "",
  ];

  if (example) {
    lines.push(
      `The example agent "${example}" gives scripted replies: it calls no model and costs nothing. Try it:`,
      "",
      `  curl -N ${url}/v1/agents/${example}/runs ${authorization} \\`,
      `    -H "Content-Type: application/json" -H "Accept: text/event-stream" -d '{"input": "Hello"}'`,
    );
  } else {
    lines.push("List your agents:", "", `  curl ${url}/v1/agents ${authorization}`);
  }

  lines.push("", "Or use the command, which finds this Holdfast from this folder and those below it:", "");
  lines.push(example ? `  npx holdfast run ${example} "Hello"` : "  npx holdfast agents", "  npx holdfast --help", "");
  return lines.join("\n");
}
