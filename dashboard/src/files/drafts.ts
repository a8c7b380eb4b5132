import { createStore } from "../api/store.ts";

/** A file as a commit left it. */
export interface Base {
  commit: string;
  text: string;
}

/** An edit that is not committed, with what it started from. */
export interface Draft {
  base: Base;
  text: string;
}

/** They outlive the editor, so that looking at another page loses nothing. */
const drafts = createStore<Partial<Record<string, Draft>>>({});

addEventListener("beforeunload", (event) => {
  if (Object.values(drafts.get()).some(Boolean)) event.preventDefault();
});

export function useDrafts(agent: string) {
  const all = drafts.useValue();
  return {
    of: (path: string) => all[`${agent}/${path}`],
    set: (path: string, draft: Draft | undefined) => drafts.set({ ...drafts.get(), [`${agent}/${path}`]: draft }),
  };
}
