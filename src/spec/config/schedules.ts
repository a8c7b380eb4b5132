import { z } from "zod";

export const Schedules = z.record(z.string(), z.strictObject({})).default({});
