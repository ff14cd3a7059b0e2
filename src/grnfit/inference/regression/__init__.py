"""Ridge regression on steady states: each gene on its measured regulators, with one penalty for all.

With degradation 1, the linear model's steady state is x_i = P_i + sum_j w_ij x_j. The data enter as they are
given, on whichever scale, and the intercept P is not penalised. Known signs bound the weights. The penalty
and the intervals' widths are those of the regression without the bounds. Shifts common to a whole sample are
removed first, where the data show them.
"""
