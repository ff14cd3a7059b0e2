"""The search for the unmeasured factors of a serial regulation, after Aburatani (2011)."""
