ALTER TABLE `commits` ADD `source` text;--> statement-breakpoint
ALTER TABLE `notes` ADD `outdated_entry` text;--> statement-breakpoint
ALTER TABLE `versions` ADD `confirmed` integer DEFAULT false NOT NULL;--> statement-breakpoint
-- Release 0.1.0 did not record pushes. These are the commits that were, or may well have been, something else.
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
	-- The dashboard commits one file, always with a message. So may `push -m`, which at worst gets one conflict.
	OR (
		`seq` > (SELECT min(`seq`) FROM `commits`)
		AND `message` NOT IN ('', 'Imported', 'Saved on disk')
		AND (SELECT count(*) FROM `versions` WHERE `commit_seq` = `commits`.`seq`) = 1
	);
