"""Duplicate deals, statistics, tournaments and reports."""
