import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { receiveEmail } from "./handler.ts";
import { emailMethods } from "./receive.ts";
import { mailSessions } from "./schema.ts";
import { sendEmail } from "./send-email.ts";

export const email: Feature = {
  keys,
  tools: [sendEmail],
  email: receiveEmail,
  methods: [emailMethods],
  attach: ({ db }) => ({
    triggers: { email: { alertsIfSkipped: true, destinations: (spec) => ({ "": spec.email }) } },
    erase: () => db.delete(mailSessions).run(),
  }),
};
