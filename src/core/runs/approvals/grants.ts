import { and, eq } from "drizzle-orm";
import type { Question } from "../../tools/tool.ts";
import type { Runtime } from "../runtime.ts";
import { grants } from "../steps/schema.ts";
import type { RunState } from "../steps/steps.ts";

// A grant records an approval with `always`. It lasts for the session, or for the run if there is no session.

/** A sub-agent has no session of its own, and shares the grants of its parent's. */
function grantScope({ head, request }: RunState): string {
  const session = request.session ?? request.scope?.session;
  return session ? `session/${session}` : `run/${head.id}`;
}

export function grant(
  { db }: Pick<Runtime, "db">,
  run: RunState,
  { tool, definition = "", ground = "" }: Question,
): void {
  db.insert(grants)
    .values({ scope: grantScope(run), tool, definition, ground })
    .onConflictDoNothing()
    .run();
}

/** The approval reasons that `always` has waived for the tool's current definition. */
export function groundsGranted({ db }: Pick<Runtime, "db">, run: RunState, tool: string, definition: string): string[] {
  const matching = and(eq(grants.scope, grantScope(run)), eq(grants.tool, tool), eq(grants.definition, definition));
  return db
    .select({ ground: grants.ground })
    .from(grants)
    .where(matching)
    .all()
    .map(({ ground }) => ground);
}

export function forgetGrants({ db }: Pick<Runtime, "db">, session: string): void {
  db.delete(grants)
    .where(eq(grants.scope, `session/${session}`))
    .run();
}
