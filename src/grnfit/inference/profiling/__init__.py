"""Generalised profiling (Ramsay et al. 2007; Cao and Zhao 2008): splines inside, parameters outside."""
