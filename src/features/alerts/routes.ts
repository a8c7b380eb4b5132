import { HoldfastError } from "../../contract/errors.ts";
import type { Route } from "../../contract/routes.ts";
import { actorOf, authorizeFor } from "../../core/auth/callers.ts";
import { auditEntry } from "../../core/ledger/entries.ts";
import { writeEntries } from "../../core/ledger/write.ts";
import { agentOf, fleetOf, ledgerOf, notifierOf } from "../../worker/env.ts";
import { type App, type Call, route } from "../../worker/http/route.ts";
import { acknowledge, findAlert, listAlerts, type Reader, snooze } from "../alerts/list.ts";
import { testMessage } from "../alerts/message.ts";
import { targetsOf } from "../alerts/targets.ts";

export const readerOf = ({ env, caller }: Pick<Call<Route>, "env" | "caller">): Reader => ({
  ledger: ledgerOf(env),
  agents: caller.agents,
  actor: actorOf(caller),
  now: Date.now(),
});

export function alertRoutes(app: App): void {
  route(app, "GET /v1/alerts", (call) => listAlerts(readerOf(call), call.query));

  route(app, "POST /v1/alerts/{id}/acknowledge", async (call) => {
    const reader = readerOf(call);
    return acknowledge(reader, await findAlert(reader, call.params.id));
  });

  route(app, "POST /v1/alerts/{id}/snooze", async (call) => {
    const reader = readerOf(call);
    const alert = await findAlert(reader, call.params.id);
    const until = reader.now + call.body.duration_s * 1000;
    await notifierOf(call.env).snooze(alert.id, until);
    return snooze(reader, alert, until);
  });

  route(app, "POST /v1/alerts/test", async (call) => {
    const { env, caller } = call;
    const { ledger, actor, now } = readerOf(call);
    const agent = call.body.agent ?? null;
    if (agent !== null) authorizeFor(caller, agent);
    else if (caller.agents)
      throw new HoldfastError("forbidden", "This token is confined to some agents. Name one as `agent`.");

    const { settings } = await fleetOf(env).currentSettings();
    const lists = {
      agent: agent === null ? [] : await agentOf(env, agent).alerts.destinations(),
      fleet: caller.agents ? [] : settings.alerts,
    };
    await writeEntries(ledger, [auditEntry({ actor, action: "alert.tested", agent, details: {} }, now)]);
    return notifierOf(env).test(
      targetsOf(lists, () => true),
      testMessage(agent, now, settings.public_url),
    );
  });
}
