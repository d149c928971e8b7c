"""This package holds duplicate deals, statistics, tournaments and reports."""
