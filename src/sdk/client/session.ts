import type { Run } from "../../contract/runs.ts";
import type { ForkRequest, Session, SessionDetail, SessionPatch } from "../../contract/sessions.ts";
import type { Api } from "./api.ts";
import { paginate } from "./pages.ts";
import { createTalk, type Talk } from "./talk.ts";

/** A conversation. The session is created on first use, and its runs execute one at a time. */
export interface SessionHandle extends Talk {
  readonly agent: string;
  readonly name: string;
  /** Returns the session's usage, cost and latest run. */
  read(): Promise<SessionDetail>;
  /** Newest first. */
  runs(): AsyncGenerator<Run>;
  configure(settings: SessionPatch): Promise<Session>;
  fork(name: string, options?: Omit<ForkRequest, "name">): Promise<SessionHandle>;
  delete(): Promise<void>;
}

export function createSession(api: Api, agent: string, name: string): SessionHandle {
  const params = { agent, session: name };
  const read = (query: { cursor?: string; limit?: number }) =>
    api.request("GET /v1/agents/{agent}/sessions/{session}", { params, query });

  return {
    ...createTalk(api, agent, { session: name }),
    agent,
    name,
    read: () => read({ limit: 1 }),
    async *runs() {
      for await (const page of paginate((cursor) => read({ cursor }))) yield* page.runs;
    },
    configure: (body) => api.request("PATCH /v1/agents/{agent}/sessions/{session}", { params, body }),
    async fork(forkName, options) {
      const body = { ...options, name: forkName };
      await api.request("POST /v1/agents/{agent}/sessions/{session}/fork", { params, body });
      return createSession(api, agent, forkName);
    },
    async delete() {
      await api.request("DELETE /v1/agents/{agent}/sessions/{session}", { params });
    },
  };
}
