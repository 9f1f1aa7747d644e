"""SQLite: numbered migrations, and a module for each table."""
