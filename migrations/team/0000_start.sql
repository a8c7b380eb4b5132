CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY NOT NULL,
	`destination` text NOT NULL,
	`message` text NOT NULL,
	`parked` text
);
--> statement-breakpoint
CREATE TABLE `chain_runs` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`chain` text NOT NULL,
	`cause` text,
	`team` text,
	`member` text,
	`trigger` text NOT NULL,
	`hop` integer NOT NULL,
	`status` text NOT NULL,
	`nanos` integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `chain_runs_id_unique` ON `chain_runs` (`id`);--> statement-breakpoint
CREATE INDEX `chain_runs_by_chain` ON `chain_runs` (`chain`);--> statement-breakpoint
CREATE TABLE `chains` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`home` text NOT NULL,
	`terms` text NOT NULL,
	`origin` text NOT NULL,
	`channel` text,
	`peers` text NOT NULL,
	`stop` text,
	`started` integer DEFAULT 0 NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `chains_id_unique` ON `chains` (`id`);--> statement-breakpoint
CREATE INDEX `chains_by_age` ON `chains` (`created_at`);--> statement-breakpoint
CREATE TABLE `deliveries` (
	`member` text NOT NULL,
	`message` integer NOT NULL,
	`channel` text NOT NULL,
	`chain` text NOT NULL,
	`run` text,
	PRIMARY KEY(`member`, `message`)
);
--> statement-breakpoint
CREATE INDEX `deliveries_by_chain` ON `deliveries` (`chain`);--> statement-breakpoint
CREATE TABLE `lanes` (
	`member` text PRIMARY KEY NOT NULL,
	`run` text,
	`due_at` integer,
	`tries` integer DEFAULT 0 NOT NULL,
	`problem` text
);
--> statement-breakpoint
CREATE INDEX `lanes_by_due` ON `lanes` (`due_at`);--> statement-breakpoint
CREATE TABLE `messages` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`channel` text NOT NULL,
	`kind` text NOT NULL,
	`sender` text,
	`from_team` text,
	`chain` text NOT NULL,
	`at` integer NOT NULL,
	`content` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `messages_by_id` ON `messages` (`id`,`channel`);--> statement-breakpoint
CREATE INDEX `messages_by_channel` ON `messages` (`channel`,`seq`);--> statement-breakpoint
CREATE INDEX `messages_by_age` ON `messages` (`at`);--> statement-breakpoint
CREATE TABLE `versions` (
	`version` integer PRIMARY KEY NOT NULL,
	`author` text NOT NULL,
	`run` text,
	`key` text,
	`added` text NOT NULL,
	`removed` text NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `versions_key_unique` ON `versions` (`key`);