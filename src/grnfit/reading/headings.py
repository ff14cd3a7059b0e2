"""The headings by which columns are known, as `words` spells them. Of several, the earlier is taken."""

TIME = ("time", "times", "timepoint", "time point", "timepoints", "minutes", "min", "hours", "days", "t")
VALUE = ("value", "expression", "log2 ratio", "log2 fc", "log2fc", "log fc", "logfc", "level", "count")
SAMPLE = ("sample", "samples", "sample id", "sample name", "accession", "geo accession", "gsm", "array")
CONDITION = ("condition", "strain", "genotype", "series", "experiment", "treatment")
REPLICATE = ("replicate", "rep", "repeat")
DELETED = ("deleted", "deletion", "knockout")

# In a table of steady states:
STATE = ("sample", "sample id", "sample name", "label", "mutant", *CONDITION, *REPLICATE)
KNOCKED_OUT = (*DELETED, "deleted gene", "deleted genes", "knocked out", "ko")

RATE = ("degradation", "degradation rate", "degradation rates", "decay", "decay rate", "rate", "rates")
HALF_LIFE = ("half life", "halflife", "half lives", "halflives", "t1 2", "t 1 2", "t half", "thalf", "t½")
