"""The analyses of `grnfit analyze`. Each module has a function of its own name, which returns `Findings`."""
