ALTER TABLE `runs` ADD `truncated` integer;--> statement-breakpoint
CREATE INDEX `runs_erased_unfinished` ON `runs` (`id`) WHERE ended_at is null and revision = 9007199254740991;