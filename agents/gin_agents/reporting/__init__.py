"""Write tables, pages, plots and CSV. Nothing here computes a statistic."""
