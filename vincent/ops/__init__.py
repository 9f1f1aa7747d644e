"""What keeps an installation healthy unattended: doctor, gc, retention, backups, cron and notifications."""
