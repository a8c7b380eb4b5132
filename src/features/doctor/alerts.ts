import type { AnswerDestination } from "../../contract/destinations.ts";
import type { FailingDestination } from "../alerts/index.ts";
import { fail, orPass, type Result, warn } from "./finding.ts";

/** Retries reach this many after about 25 seconds, so a receiver's restart stays a warning. */
const FAILURES_TO_FAIL = 5;
const REMEDY =
  "Fix the receiver or its URL. The next message that it takes clears this, as does `holdfast alerts test`.";

export type FindFailing = (destinations: AnswerDestination[]) => Promise<FailingDestination[]>;

export async function checkDestinations(
  destinations: AnswerDestination[],
  findFailing: FindFailing,
): Promise<Result[]> {
  if (destinations.length === 0) return [];
  const problems = (await findFailing(destinations)).map(({ destination, answer, failures, refused }) => {
    const message = `Alerts and answers cannot be delivered to ${destination}. Failed attempts: ${failures}. The last: ${answer}`;
    return refused || failures >= FAILURES_TO_FAIL ? fail(message, REMEDY) : warn(message, REMEDY);
  });
  return orPass(problems, "No destination failed to take its last message.");
}
