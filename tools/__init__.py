"""Commands that make the data shipped in the package."""
