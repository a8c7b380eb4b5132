import { derivedId } from "../../storage/ids.ts";

/** In the id of a run that happened elsewhere. Only the ledger has such a run. */
export const IMPORTED = ".imported-";

export const importedId = (agent: string, key: string): string => `${agent}${IMPORTED}${derivedId(key)}`;

export const isImported = (id: string): boolean => id.includes(IMPORTED);
