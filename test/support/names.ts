import { randomBytes } from "node:crypto";

/** Isolates tests that share an instance. */
export const uniqueName = (prefix) => `${prefix}_${randomBytes(6).toString("hex")}`;
