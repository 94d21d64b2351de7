"""Our estimator of an intensity: a penalised likelihood.

`fit` has the whole path, from a `problem` to its `result`. The mechanism is in `likelihood`,
`scoring`, `smoothing` and `curve`, in that order, on the `knots`, `splines` and `grid` that carry
it; `banded` is the algebra. Then `check` tests the curve against its residuals, `resolution` says
what it could have shown, and `mass` bounds a region's total. The rest is for real data: `sample`
tells classes from copies, `ties`, `heaps` and `conversions` spread rounded values, and `ends`,
`limits` and `recount` close slivers between intervals. `exposure` allows for what was left out,
`dependence` for groups, and `widths` for widths that depend on position. `summary` reports it all.

The parts are standard: P-splines (Eilers and Marx) in a composite link model, with the update of
Fellner and Schall and a sandwich variance. Their assembly is ours, and comes with no proven rate.
"""
