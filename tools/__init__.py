"""These commands make the data shipped in the package."""
