-- Format 1 kept a closed hold's charge in its row until the next sweep. Move these charges into the accounts.
INSERT INTO `accounts` (`key`, `spent`, `warned`, `charged_at`)
SELECT `account`.`value` ->> 'key', sum(`charged`), 0, max(`closed_at`)
FROM `holds`, json_each(`hold`, '$.accounts') AS `account`
WHERE `closed_at` IS NOT NULL AND `charged` > 0
GROUP BY 1
ON CONFLICT (`key`) DO UPDATE SET `spent` = `spent` + excluded.`spent`, `charged_at` = max(`charged_at`, excluded.`charged_at`);--> statement-breakpoint
INSERT OR IGNORE INTO `closed_holds` (`id`, `closed_at`) SELECT `id`, `closed_at` FROM `holds` WHERE `closed_at` IS NOT NULL;--> statement-breakpoint
DELETE FROM `holds` WHERE `closed_at` IS NOT NULL;--> statement-breakpoint
ALTER TABLE `holds` DROP COLUMN `charged`;--> statement-breakpoint
ALTER TABLE `holds` DROP COLUMN `closed_at`;
