"""The functions and the result that `grnfit` exports. They join reading, estimation and writing."""
