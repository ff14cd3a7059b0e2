"""The papers whose methods grnfit uses."""

DAHLQUIST = (
    "Dahlquist et al. (2015). Parameter estimation for gene regulatory networks from microarray data: cold "
    "shock response in Saccharomyces cerevisiae. doi:10.1007/s11538-015-0092-6"
)
ZHANG = (
    "Zhang, Zhang, Zhang and Wang (2018). Hierarchical parameter estimation of GRN based on topological "
    "analysis. IET Systems Biology 12(6):294-303. doi:10.1049/iet-syb.2018.5015"
)
CAO = (
    "Cao and Zhao (2008). Estimating dynamic models for gene regulation networks. "
    "Bioinformatics 24(14):1619-1624. doi:10.1093/bioinformatics/btn246"
)
ABURATANI = (
    "Aburatani (2011). Application of structure equation modeling for inferring a serial transcriptional "
    "regulation in yeast."
)
