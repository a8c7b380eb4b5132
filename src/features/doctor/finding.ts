import type { DoctorReport, Finding } from "../../contract/doctor.ts";
import { messageOf } from "../../contract/errors.ts";

export type Result = Pick<Finding, "status" | "message" | "remedy">;

/** Returns no results if there is nothing to check. */
export type Check = () => Result[] | Promise<Result[]>;

export const pass = (message: string): Result => ({ status: "pass", message, remedy: null });
export const warn = (message: string, remedy: string): Result => ({ status: "warn", message, remedy });
export const fail = (message: string, remedy: string): Result => ({ status: "fail", message, remedy });

export const orPass = (problems: Result[], message: string): Result[] =>
  problems.length > 0 ? problems : [pass(message)];

/** Splits an error's message into its first sentence (the problem) and the rest (the remedy). */
export function failWith(error: unknown): Result {
  const [, message = messageOf(error), remedy = "See the Worker's logs."] =
    /^(.+?\.) (.+)$/s.exec(messageOf(error)) ?? [];
  return fail(message, remedy);
}

/** Runs the checks concurrently. One that throws is reported as failed, and does not affect the others. */
export async function runChecks(agent: string | null, checks: Record<string, Check>): Promise<Finding[]> {
  const run = async ([check, perform]: [string, Check]): Promise<Finding[]> => {
    try {
      return (await perform()).map((result) => ({ agent, check, ...result }));
    } catch (error) {
      const result = fail(`The check could not run: ${messageOf(error)}`, "See the Worker's logs.");
      return [{ agent, check, ...result }];
    }
  };
  return (await Promise.all(Object.entries(checks).map(run))).flat();
}

export function doctorReportOf(items: Finding[], next_cursor: string | null = null): DoctorReport {
  const worst = (["fail", "warn"] as const).find((status) => items.some((item) => item.status === status));
  return { status: worst ?? "pass", items, next_cursor };
}
