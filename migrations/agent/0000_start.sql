CREATE TABLE `evals` (
	`seq` integer PRIMARY KEY NOT NULL,
	`summary` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `upload_chunks` (
	`version_id` text NOT NULL,
	`offset` integer NOT NULL,
	`bytes` blob NOT NULL,
	PRIMARY KEY(`version_id`, `offset`)
);
--> statement-breakpoint
CREATE TABLE `upload_files` (
	`version_id` text PRIMARY KEY NOT NULL,
	`upload` text NOT NULL,
	`path` text NOT NULL,
	`at` integer NOT NULL,
	`size` integer NOT NULL,
	`read_bytes` integer NOT NULL,
	`sha256` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `upload_files_by_path` ON `upload_files` (`upload`,`at`,`path`);--> statement-breakpoint
CREATE TABLE `uploads` (
	`id` text PRIMARY KEY NOT NULL,
	`files` integer NOT NULL,
	`bytes` integer NOT NULL,
	`read_bytes` integer NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `quoted_runs` (
	`quoted` text NOT NULL,
	`reader` text NOT NULL,
	PRIMARY KEY(`quoted`, `reader`)
);
--> statement-breakpoint
CREATE TABLE `skill_uses` (
	`name` text PRIMARY KEY NOT NULL,
	`loaded` integer NOT NULL,
	`triggered` integer NOT NULL,
	`last_used_at` integer NOT NULL,
	`last_run_id` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY NOT NULL,
	`destination` text NOT NULL,
	`message` text NOT NULL,
	`parked` text
);
--> statement-breakpoint
CREATE TABLE `text_uses` (
	`id` text PRIMARY KEY NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `text_uses_by_time` ON `text_uses` (`at`);--> statement-breakpoint
CREATE TABLE `grants` (
	`scope` text NOT NULL,
	`tool` text NOT NULL,
	`definition` text NOT NULL,
	`ground` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `grants_by_scope` ON `grants` (`scope`,`tool`,`definition`,`ground`);--> statement-breakpoint
CREATE TABLE `run_keys` (
	`key` text NOT NULL,
	`fingerprint` text NOT NULL,
	`run_id` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `run_keys_by_key` ON `run_keys` (`key`);--> statement-breakpoint
CREATE INDEX `run_keys_by_expiry` ON `run_keys` (`expires_at`);--> statement-breakpoint
CREATE TABLE `runs` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`session` text,
	`status` text NOT NULL,
	`locks` integer NOT NULL,
	`attempts` integer NOT NULL,
	`wake_at` integer,
	`deadline` integer NOT NULL,
	`ended_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runs_id_unique` ON `runs` (`id`);--> statement-breakpoint
CREATE INDEX `runs_unfinished` ON `runs` (`seq`) WHERE "runs"."ended_at" is null;--> statement-breakpoint
CREATE INDEX `runs_by_session` ON `runs` (`session`,`seq`) WHERE "runs"."session" is not null;--> statement-breakpoint
CREATE TABLE `sessions` (
	`name` text PRIMARY KEY NOT NULL,
	`settings` text DEFAULT '{}' NOT NULL,
	`forked_from` text,
	`run_count` integer DEFAULT 0 NOT NULL,
	`input_tokens` integer DEFAULT 0 NOT NULL,
	`cache_read_tokens` integer DEFAULT 0 NOT NULL,
	`cache_write_tokens` integer DEFAULT 0 NOT NULL,
	`output_tokens` integer DEFAULT 0 NOT NULL,
	`nanos` integer DEFAULT 0 NOT NULL,
	`estimated` integer DEFAULT false NOT NULL,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `sessions_by_use` ON `sessions` (`updated_at`,`name`);--> statement-breakpoint
CREATE TABLE `steps` (
	`key` integer PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`data` text NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `texts` (
	`id` text PRIMARY KEY NOT NULL,
	`text` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `passages` (
	`id` integer PRIMARY KEY NOT NULL,
	`area` text NOT NULL,
	`item` text NOT NULL,
	`owner` text,
	`session` text,
	`source` text,
	`page` integer,
	`time` text,
	`weight` real NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `passages_by_item` ON `passages` (`item`);--> statement-breakpoint
CREATE INDEX `passages_by_owner` ON `passages` (`owner`) WHERE "passages"."owner" is not null;--> statement-breakpoint
CREATE INDEX `passages_by_session` ON `passages` (`session`) WHERE "passages"."session" is not null;--> statement-breakpoint
CREATE TABLE `search_progress` (
	`id` integer PRIMARY KEY NOT NULL,
	`last_run` text NOT NULL,
	`unfinished` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `deliveries` (
	`slot` integer PRIMARY KEY NOT NULL,
	`seq` integer NOT NULL,
	`id` text NOT NULL,
	`trigger` text NOT NULL,
	`source` text NOT NULL,
	`outcome` text NOT NULL,
	`reason` text,
	`run_id` text,
	`verified` integer NOT NULL,
	`replay_of` text,
	`received_at` integer NOT NULL,
	`key` text,
	`headers` text NOT NULL,
	`body` text
);
--> statement-breakpoint
CREATE TABLE `mail_sessions` (
	`message` text PRIMARY KEY NOT NULL,
	`session` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `schedules` (
	`name` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`timing` text NOT NULL,
	`overlap` text NOT NULL,
	`paused` integer NOT NULL,
	`next_at` integer,
	`seq` integer NOT NULL,
	`owed` text NOT NULL,
	`running` text NOT NULL,
	`health` text NOT NULL,
	`problem` text,
	`last_run_id` text,
	`last_ended_at` integer,
	`last_success_at` integer
);
--> statement-breakpoint
CREATE TABLE `schedule_slots` (
	`schedule` text NOT NULL,
	`seq` integer NOT NULL,
	`at` integer NOT NULL,
	`outcome` text NOT NULL,
	`reason` text,
	`run_id` text,
	PRIMARY KEY(`schedule`, `seq`)
);
--> statement-breakpoint
CREATE TABLE `timers` (
	`id` text PRIMARY KEY NOT NULL,
	`due_at` integer,
	`input` text NOT NULL,
	`session` text,
	`set_by` text NOT NULL,
	`set_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `timers_by_due` ON `timers` (`due_at`,`id`);--> statement-breakpoint
CREATE TABLE `proposals` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`kind` text NOT NULL,
	`title` text NOT NULL,
	`report` text NOT NULL,
	`status` text NOT NULL,
	`author` text NOT NULL,
	`run_id` text,
	`indexes` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `proposals_id_unique` ON `proposals` (`id`);--> statement-breakpoint
CREATE TABLE `proposed_changes` (
	`proposal` text NOT NULL,
	`number` integer NOT NULL,
	`summary` text NOT NULL,
	`sources` text NOT NULL,
	`status` text NOT NULL,
	PRIMARY KEY(`proposal`, `number`)
);
--> statement-breakpoint
CREATE TABLE `proposed_files` (
	`proposal` text NOT NULL,
	`path` text NOT NULL,
	`change` integer NOT NULL,
	`base` text,
	`sha256` text,
	`size` integer NOT NULL,
	`version_id` text,
	`text` text,
	PRIMARY KEY(`proposal`, `path`)
);
--> statement-breakpoint
CREATE TABLE `commits` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`author` text NOT NULL,
	`message` text NOT NULL,
	`run_id` text,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `commits_id_unique` ON `commits` (`id`);--> statement-breakpoint
CREATE INDEX `commits_by_run` ON `commits` (`run_id`) WHERE "commits"."run_id" is not null;--> statement-breakpoint
CREATE TABLE `files` (
	`path` text PRIMARY KEY NOT NULL,
	`version_id` text NOT NULL,
	`size` integer NOT NULL,
	`sha256` text NOT NULL,
	`source` integer NOT NULL,
	`excerpt` blob
);
--> statement-breakpoint
CREATE INDEX `files_by_source` ON `files` (`source`);--> statement-breakpoint
CREATE TABLE `notes` (
	`path` text PRIMARY KEY NOT NULL,
	`owner` text,
	`name` text NOT NULL,
	`description` text NOT NULL,
	`type` text NOT NULL,
	`confidence` text NOT NULL,
	`expires_at` text,
	`superseded_by` text,
	`last_seen` text NOT NULL,
	`pinned` integer NOT NULL,
	`live` integer NOT NULL,
	`commit_seq` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `notes_by_recency` ON `notes` (`owner`,`live`,`pinned`,`last_seen`,`commit_seq`,`path`);--> statement-breakpoint
CREATE INDEX `notes_by_type` ON `notes` (`owner`,`live`,`type`,`last_seen`,`commit_seq`,`path`);--> statement-breakpoint
CREATE INDEX `notes_by_expiry` ON `notes` (`owner`,`expires_at`) WHERE "notes"."expires_at" is not null;--> statement-breakpoint
CREATE TABLE `versions` (
	`seq` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`commit_seq` integer NOT NULL,
	`path` text NOT NULL,
	`size` integer NOT NULL,
	`sha256` text,
	`deleted` integer NOT NULL,
	`redacted` integer DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `versions_id_unique` ON `versions` (`id`);--> statement-breakpoint
CREATE INDEX `versions_by_path` ON `versions` (`path`,`seq`);--> statement-breakpoint
CREATE INDEX `versions_by_commit` ON `versions` (`commit_seq`);