import { HoldfastError } from "../../contract/errors.ts";
import { auditEntry, authorizeFor, fleetOf, type RouteHandlers } from "../../core/index.ts";
import { acknowledge, alertContextOf, findAlert, listAlerts, snooze } from "./list.ts";
import { testMessage } from "./message.ts";
import { alertMethods, notifierOf } from "./notifier-object.ts";
import { targetsOf } from "./send.ts";

export const routes: RouteHandlers = {
  "GET /v1/alerts": (call) => listAlerts(alertContextOf(call), call.query),

  "POST /v1/alerts/{id}/acknowledge": async (call) => {
    const context = alertContextOf(call);
    return acknowledge(context, await findAlert(context, call.params.id));
  },

  "POST /v1/alerts/{id}/snooze": async (call) => {
    const context = alertContextOf(call);
    const alert = await findAlert(context, call.params.id);
    const until = context.now + call.body.duration_s * 1000;
    await notifierOf(call.platform).snooze(alert.id, until);
    return snooze(context, alert, until);
  },

  "POST /v1/alerts/test": async (call) => {
    const { platform, caller } = call;
    const { actor, now } = alertContextOf(call);
    const agent = call.body.agent ?? null;
    if (agent !== null) authorizeFor(caller, agent);
    else if (caller.agents)
      throw new HoldfastError("forbidden", "This token is confined to some agents. Name one as `agent`.");

    const { settings } = await fleetOf(platform).currentSettings();
    const lists = {
      agent: agent === null ? [] : await alertMethods(platform, agent).destinations(),
      fleet: caller.agents ? [] : settings.alerts,
    };
    await platform.writeLedger([auditEntry({ actor, action: "alert.tested", agent, details: {} }, now)]);
    return notifierOf(platform).test(
      targetsOf(lists, () => true),
      testMessage(agent, now, settings.public_url),
    );
  },
};
