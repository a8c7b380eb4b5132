import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The session of each mail that an agent has received or sent as a reply, by the hash of its Message-ID. */
export const mailSessions = sqliteTable("mail_sessions", {
  message: text().primaryKey(),
  session: text().notNull(),
});
