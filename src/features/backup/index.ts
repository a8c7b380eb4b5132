import type { Feature } from "../../core/index.ts";
import { backupMethods, restoreMethods } from "./methods.ts";

export const backup: Feature = { routes: () => import("./routes.ts"), methods: [restoreMethods, backupMethods] };
