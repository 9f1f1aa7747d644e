"""States, reasons, records, errors and declared shapes. Nothing here does I/O."""
