import type { Caller } from "../../contract/access.ts";
import { SessionName } from "../../contract/fields.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { actorOf, committerOf } from "../auth/callers.ts";
import type { Verb } from "../files/proposals/decide.ts";
import { viewProposal } from "../files/proposals/view.ts";
import { type AgentRouteHandlers, DELETED, type ValidRequest } from "../http/route.ts";
import { decideApproval, readApproval } from "../runs/approvals/decide.ts";
import { cancelRun } from "../runs/finish.ts";
import { answerRemoteCall, listRemoteCalls, readRemoteCall } from "../runs/model-call/remote-calls.ts";
import { resolvePin } from "../runs/pins.ts";
import { awaitRun } from "../runs/steps/follow.ts";
import { deleteSession } from "../sessions/delete.ts";
import { forkSession } from "../sessions/fork.ts";
import { listSessions, readSession } from "../sessions/read.ts";
import { configureSession } from "../sessions/settings.ts";
import { createProposal, decideProposal, discardProposal, restoreVersion } from "./commits.ts";
import { type AgentDeps, describeAgent, eraseAgent, setPaused } from "./lifecycle.ts";

const pauseRoute =
  (paused: boolean) =>
  async (agent: AgentDeps, { caller }: { caller: Caller }) => {
    await setPaused(agent, paused, actorOf(caller));
    return { paused };
  };

const decideRoute =
  (verb: Verb) =>
  ({ runtime }: AgentDeps, { params, body, caller }: ValidRequest<"POST /v1/proposals/{id}/apply">) =>
    decideProposal(runtime, params.id, { ...body, verb }, committerOf(caller));

/** The core's routes that need nothing but their agent. */
export const CORE_AGENT_ROUTES: AgentRouteHandlers<AgentDeps> = {
  "GET /v1/agents/{agent}": describeAgent,
  "DELETE /v1/agents/{agent}": async (agent, { caller }) => {
    await eraseAgent(agent, actorOf(caller));
    return DELETED;
  },
  "POST /v1/agents/{agent}/pause": pauseRoute(true),
  "POST /v1/agents/{agent}/resume": pauseRoute(false),

  "GET /v1/agents/{agent}/files": ({ runtime }, { query }) => runtime.files.tree.listFiles(query),
  "GET /v1/agents/{agent}/versions": ({ runtime }, { query }) => runtime.files.tree.listVersions(query),
  "POST /v1/agents/{agent}/versions/{id}/restore": ({ runtime }, { params, caller }) =>
    restoreVersion(runtime, params.id, committerOf(caller)),

  "GET /v1/agents/{agent}/proposals": ({ runtime }, { query }) => runtime.proposals.list(query),
  "POST /v1/agents/{agent}/proposals": ({ runtime }, { body, caller }) =>
    createProposal(runtime, body, actorOf(caller)),
  "GET /v1/proposals/{id}": ({ runtime }, { params }) => viewProposal(runtime.proposals, params.id),
  "POST /v1/proposals/{id}/apply": decideRoute("apply"),
  "POST /v1/proposals/{id}/undo": decideRoute("undo"),
  "POST /v1/proposals/{id}/discard": ({ runtime }, { params, body }) =>
    discardProposal(runtime.proposals, params.id, body),

  "POST /v1/runs/{id}/cancel": ({ runtime }, { params }) => {
    cancelRun(runtime, params.id);
    return awaitRun(runtime, params.id, { waitS: 0 });
  },
  "GET /v1/approvals/{id}": ({ runtime }, { params }) => readApproval(runtime, params.id),
  "POST /v1/approvals/{id}": ({ runtime }, { params, body, caller }) =>
    decideApproval(runtime, params.id, body, actorOf(caller)),

  "GET /v1/agents/{agent}/remote-calls": ({ runtime }, { query }) => listRemoteCalls(runtime, query),
  "GET /v1/remote-calls/{id}": ({ runtime }, { params }) => readRemoteCall(runtime, params.id),
  "POST /v1/remote-calls/{id}": ({ runtime }, { params, body, caller }) =>
    answerRemoteCall(runtime, params.id, body, actorOf(caller)),

  "GET /v1/agents/{agent}/sessions": ({ runtime }, { query }) => listSessions(runtime, query),
  "GET /v1/agents/{agent}/sessions/{session}": ({ runtime }, { params, query }) =>
    readSession(runtime, params.session, query),
  "PATCH /v1/agents/{agent}/sessions/{session}": async ({ runtime }, { params, body, caller }) => {
    const commit = body.commit && (await resolvePin(runtime, body.commit, caller));
    return configureSession(runtime, parseOrThrow(SessionName, params.session), { ...body, commit });
  },
  "DELETE /v1/agents/{agent}/sessions/{session}": async ({ runtime }, { params, caller }) => {
    deleteSession(runtime, params.session, actorOf(caller));
    await Promise.all([runtime.fleet.flush(), runtime.ledger.flush(), runtime.discards.flush()]);
    return DELETED;
  },
  "POST /v1/agents/{agent}/sessions/{session}/fork": ({ runtime }, { params, body }) =>
    forkSession(runtime, params.session, body),
};
