/** Each file's SHA-256, by path. */
export type Hashes = ReadonlyMap<string, string>;

/** In a base: the two sides differed here when they first met, so neither is known to come from the other. */
const UNRELATED = "unrelated";

export interface Difference {
  path: string;
  /** Which side has changed the file since the base. */
  side: "folder" | "agent" | "both" | "unrelated";
  inFolder: boolean;
  inAgent: boolean;
}

export interface Sides {
  base: Hashes;
  folder: Hashes;
  agent: Hashes;
}

/** The base of two sides that have never met: what only one of them has is new there. */
export function firstBase(folder: Hashes, agent: Hashes): Hashes {
  const shared = [...folder].filter(([path]) => agent.has(path));
  return new Map(shared.map(([path, hash]) => [path, hash === agent.get(path) ? hash : UNRELATED]));
}

/** Where the folder and the agent differ, by path. It goes by content, so a change that was undone is none. */
export function compare({ base, folder, agent }: Sides): Difference[] {
  return [...new Set([...folder.keys(), ...agent.keys()])].sort().flatMap((path): Difference[] => {
    const [was, here, there] = [base.get(path), folder.get(path), agent.get(path)];
    if (here === there) return [];
    const found = { path, inFolder: here !== undefined, inAgent: there !== undefined };
    if (was === UNRELATED)
      return [{ ...found, side: !found.inFolder ? "agent" : !found.inAgent ? "folder" : "unrelated" }];
    return [{ ...found, side: here === was ? "agent" : there === was ? "folder" : "both" }];
  });
}

/** The base after a push or a pull: it moves wherever the two sides now agree, and nowhere else. */
export function advance({ base, folder, agent }: Sides): Hashes {
  const next = new Map([...base].filter(([path]) => folder.has(path) || agent.has(path)));
  for (const [path, hash] of folder) if (agent.get(path) === hash) next.set(path, hash);
  return next;
}
