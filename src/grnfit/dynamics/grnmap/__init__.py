"""GRNmap's workbooks, as a fit writes and uses them."""
