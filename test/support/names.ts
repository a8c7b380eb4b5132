import { randomBytes } from "node:crypto";

/** Keeps the tests that share an instance apart. */
export const uniqueName = (prefix) => `${prefix}_${randomBytes(6).toString("hex")}`;
