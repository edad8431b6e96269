clrwatch_embed(web/manual.c ${PROJECT_SOURCE_DIR}/docs/runbook.md ${PROJECT_SOURCE_DIR}/docs/findings.md)
