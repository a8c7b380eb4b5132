import type { Feature } from "../../core/index.ts";
import { checkMethods } from "./methods.ts";

export const modelCheck: Feature = {
  routes: () => import("./routes.ts"),
  methods: [checkMethods],
};
