import type { CaseResult, Eval } from "../../contract/evals.ts";

/** XML 1.0 cannot represent most control characters, even as escapes. */
const escapeXml = (text: string) =>
  text
    .toWellFormed()
    .replace(/(?![\t\n\r])[\p{Cc}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A case that failed at the baseline too is skipped, so that the file agrees with the exit code. */
function tagOf({ verdict, baseline, regressed }: CaseResult): "failure" | "error" | "skipped" | undefined {
  if (verdict === "pass") return undefined;
  if (baseline && !regressed) return "skipped";
  return verdict === "fail" ? "failure" : "error";
}

export function toJunit({ agent, status, cases, results, created_at }: Eval): string {
  const rows = results.map((result) => ({
    attributes: `classname="${escapeXml(`${agent}.${result.category}`)}" name="${escapeXml(result.id)}" file="${escapeXml(result.path)}"`,
    tag: tagOf(result),
    message: result.problems.join(" "),
    output: `Run ${result.run_id}, score ${result.weighted_score ?? "none"}\n\n${result.output ?? ""}`,
  }));
  if (status !== "succeeded") {
    const message = `The eval is ${status}, after ${results.length} of ${cases} cases.`;
    rows.push({ attributes: `classname="${agent}" name="eval"`, tag: "error", message, output: "" });
  }
  const count = (wanted: string) => rows.filter(({ tag }) => tag === wanted).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `  <testsuite name="${agent}" tests="${rows.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}" timestamp="${created_at}">`,
    ...rows.flatMap(({ attributes, tag, message, output }) => [
      `    <testcase ${attributes}>`,
      ...(tag ? [`      <${tag} message="${escapeXml(message)}"/>`] : []),
      `      <system-out>${escapeXml(output)}</system-out>`,
      "    </testcase>",
    ]),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}
