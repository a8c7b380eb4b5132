CREATE TABLE `alerts` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`type` text NOT NULL,
	`agent` text,
	`run_id` text,
	`message` text NOT NULL,
	`data` text NOT NULL,
	`count` integer NOT NULL,
	`deliveries` text NOT NULL,
	`created_at` integer NOT NULL,
	`last_at` integer NOT NULL,
	`acknowledged_by` text,
	`acknowledged_at` integer,
	`snoozed_until` integer
);
--> statement-breakpoint
CREATE INDEX `alerts_by_time` ON `alerts` (`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `alerts_by_agent` ON `alerts` (`agent`,`created_at`,`id`);--> statement-breakpoint
CREATE TABLE `approvals` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`agent` text NOT NULL,
	`run_id` text NOT NULL,
	`status` text NOT NULL,
	`approval` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `approvals_by_time` ON `approvals` (`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `approvals_by_status` ON `approvals` (`status`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `approvals_by_agent` ON `approvals` (`agent`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `approvals_by_run` ON `approvals` (`run_id`);--> statement-breakpoint
CREATE TABLE `audit` (
	`id` text PRIMARY KEY NOT NULL,
	`actor` text NOT NULL,
	`action` text NOT NULL,
	`agent` text,
	`details` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `audit_by_time` ON `audit` (`created_at`,`id`);--> statement-breakpoint
CREATE TABLE `calls` (
	`id` text PRIMARY KEY NOT NULL,
	`run_id` text NOT NULL,
	`agent` text NOT NULL,
	`paid_by` text NOT NULL,
	`trigger` text NOT NULL,
	`model` text NOT NULL,
	`day` text NOT NULL,
	`input_tokens` integer NOT NULL,
	`cache_read_tokens` integer NOT NULL,
	`cache_write_tokens` integer NOT NULL,
	`output_tokens` integer NOT NULL,
	`cost` integer NOT NULL,
	`cost_estimated` integer NOT NULL,
	`cache_saved` integer NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `calls_by_day` ON `calls` (`day`);--> statement-breakpoint
CREATE INDEX `calls_by_agent` ON `calls` (`agent`,`day`);--> statement-breakpoint
CREATE TABLE `runs` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`agent` text NOT NULL,
	`session` text,
	`parent_run_id` text,
	`trigger` text NOT NULL,
	`status` text NOT NULL,
	`input` text NOT NULL,
	`output` text,
	`error` text,
	`model` text NOT NULL,
	`input_tokens` integer NOT NULL,
	`cache_read_tokens` integer NOT NULL,
	`cache_write_tokens` integer NOT NULL,
	`output_tokens` integer NOT NULL,
	`cost` integer NOT NULL,
	`cost_estimated` integer NOT NULL,
	`created_at` integer NOT NULL,
	`ended_at` integer
);
--> statement-breakpoint
CREATE INDEX `runs_by_time` ON `runs` (`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_agent` ON `runs` (`agent`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_status` ON `runs` (`status`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_trigger` ON `runs` (`trigger`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `runs_by_parent` ON `runs` (`parent_run_id`,`created_at`,`id`) WHERE "runs"."parent_run_id" is not null;--> statement-breakpoint
CREATE INDEX `runs_by_session` ON `runs` (`session`,`created_at`,`id`) WHERE "runs"."session" is not null;--> statement-breakpoint
CREATE TABLE `schedules` (
	`id` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`agent` text NOT NULL,
	`name` text NOT NULL,
	`health` text NOT NULL,
	`next_at` integer,
	`schedule` text
);
--> statement-breakpoint
CREATE INDEX `schedules_by_name` ON `schedules` (`agent`,`name`);--> statement-breakpoint
CREATE TABLE `secrets` (
	`name` text PRIMARY KEY NOT NULL,
	`sealed` text NOT NULL,
	`updated_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`hash` text NOT NULL,
	`name` text NOT NULL,
	`scopes` text NOT NULL,
	`agents` text,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);