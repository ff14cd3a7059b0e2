"""The differential equations: kinetics, sources of activity, parameters, and their simulation."""
