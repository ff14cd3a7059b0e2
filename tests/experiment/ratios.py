from grnfit.experiment.normalisation import choose_baseline, subtract_baselines


def log_ratios(levels, baseline=None):
    return subtract_baselines(choose_baseline(levels, baseline))
