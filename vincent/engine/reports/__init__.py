"""Derives what people read: receipts, previews, diffs and journals. Nothing here changes a task."""
