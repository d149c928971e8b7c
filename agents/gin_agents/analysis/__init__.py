"""This package holds advice with its reasons, reviews, grades and luck."""
