CREATE TABLE `deliveries` (
	`id` text PRIMARY KEY NOT NULL,
	`lane` text NOT NULL,
	`agent` text,
	`destination` text NOT NULL,
	`message` text NOT NULL,
	`parts_sent` integer NOT NULL,
	`attempts` integer NOT NULL,
	`due_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `deliveries_by_lane` ON `deliveries` (`lane`,`due_at`);--> statement-breakpoint
CREATE TABLE `incidents` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`problem` text NOT NULL,
	`agent` text,
	`first` text NOT NULL,
	`latest` text NOT NULL,
	`count` integer NOT NULL,
	`tellings` integer NOT NULL,
	`told_at` integer NOT NULL,
	`tell_at` integer,
	`snoozed_until` integer NOT NULL,
	`deliveries` text NOT NULL,
	`created_at` integer NOT NULL,
	`last_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `incidents_by_problem` ON `incidents` (`problem`);--> statement-breakpoint
CREATE INDEX `incidents_by_time` ON `incidents` (`last_at`);--> statement-breakpoint
CREATE INDEX `incidents_untold` ON `incidents` (`tell_at`) WHERE "incidents"."tell_at" is not null;--> statement-breakpoint
CREATE TABLE `occasions` (
	`id` text PRIMARY KEY NOT NULL,
	`agent` text,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `occasions_by_time` ON `occasions` (`at`);--> statement-breakpoint
CREATE TABLE `subscriptions` (
	`agent` text PRIMARY KEY NOT NULL,
	`destinations` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY NOT NULL,
	`destination` text NOT NULL,
	`message` text NOT NULL,
	`parked` text
);
