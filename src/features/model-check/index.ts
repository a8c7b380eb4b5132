import type { Feature } from "../../core/index.ts";
import { checkMethods } from "./check.ts";

export const modelCheck: Feature = { routes: () => import("./routes.ts"), methods: [checkMethods] };
