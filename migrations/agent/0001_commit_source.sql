ALTER TABLE `commits` ADD `source` text;--> statement-breakpoint
ALTER TABLE `notes` ADD `outdated_entry` text;--> statement-breakpoint
ALTER TABLE `versions` ADD `confirmed` integer DEFAULT false NOT NULL;--> statement-breakpoint
-- Release 0.1.0 did not record pushes. These are the commits that were certainly something else.
UPDATE `commits` SET `source` = 'edit'
WHERE `run_id` IS NOT NULL
	OR `author` GLOB 'email:*'
	OR `message` GLOB 'Capture *'
	OR `message` GLOB 'Ingest *'
	OR `message` GLOB 'Delete the document *'
	OR `message` GLOB 'Make a case of *'
	OR `message` GLOB 'Restore * to version *'
	OR `message` GLOB 'Apply proposal *'
	OR `message` GLOB 'Undo proposal *'
	OR `message` GLOB 'Undo the run *'
	OR EXISTS (
		SELECT 1 FROM `versions`
		WHERE `commit_seq` = `commits`.`seq` AND `commits`.`message` IN ('Edit ' || `path`, 'Delete ' || `path`)
	);
