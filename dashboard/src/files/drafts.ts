import { createStore } from "../api/store.ts";

/** A file's text at a commit. */
export interface FileSnapshot {
  commit: string;
  text: string;
}

/** An uncommitted edit, and the version that it started from. */
export interface Draft {
  base: FileSnapshot;
  text: string;
}

/** Drafts outlive the editor, so that navigating away loses nothing. */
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
