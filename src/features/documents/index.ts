import { actorOf, DELETED, type Feature } from "../../core/index.ts";
import { deleteDocument, documentMethods, listDocuments } from "./store.ts";

export const documents: Feature = {
  routes: () => import("./routes.ts"),
  agentRoutes: {
    "GET /v1/agents/{agent}/documents": (host, { query }) => listDocuments(host, query),
    "DELETE /v1/agents/{agent}/documents/{name}": async (host, { params, caller }) => {
      await deleteDocument(host, params.name, actorOf(caller));
      return DELETED;
    },
  },
  methods: [documentMethods],
};

export { citationIn } from "./chunks.ts";
export { chunksOf } from "./store.ts";
