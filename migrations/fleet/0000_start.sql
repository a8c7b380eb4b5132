CREATE TABLE `accounts` (
	`key` text PRIMARY KEY NOT NULL,
	`spent` integer NOT NULL,
	`warned` real NOT NULL,
	`charged_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `closed_holds` (
	`id` text PRIMARY KEY NOT NULL,
	`closed_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `holds` (
	`id` text PRIMARY KEY NOT NULL,
	`hold` text NOT NULL,
	`taken_at` integer NOT NULL,
	`charged` integer,
	`closed_at` integer
);
--> statement-breakpoint
CREATE TABLE `agents` (
	`name` text PRIMARY KEY NOT NULL,
	`revision` integer NOT NULL,
	`description` text NOT NULL,
	`keywords` text NOT NULL,
	`model` text NOT NULL,
	`paused` integer NOT NULL,
	`deleted` integer NOT NULL,
	`caps` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY NOT NULL,
	`destination` text NOT NULL,
	`message` text NOT NULL,
	`parked` text
);
