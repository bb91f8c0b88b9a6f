"""Results as people read them: feedback, tables, plots and pages."""
