"""Reading logbooks as people keep them: file → `Sheet` → `Layout` → `Logbook`."""
