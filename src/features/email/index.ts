import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { emailMethods, receiveEmail } from "./handler.ts";
import { sendEmail } from "./send-email.ts";
import { Threads } from "./threads.ts";

export const email: Feature = {
  keys,
  tools: [sendEmail],
  email: receiveEmail,
  methods: [emailMethods],
  attach: ({ db }) => ({
    triggers: { email: { alertsIfSkipped: true, destinations: (spec) => ({ "": spec.email }) } },
    erase: () => new Threads(db).erase(),
  }),
};
