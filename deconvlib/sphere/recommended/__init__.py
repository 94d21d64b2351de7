"""Our estimator of a sphere.

Read `fit` for the whole path: start, estimate, error, check.

- The start is `scene`, with `plane` for a circle in space, `copies` for rows that are equal, and
  `dependence` for rows that are not independent.
- The estimate is a `solution` from `geometric`, `sieve` or `helmholtz`, with its error. That is
  stretched to cover the other `readings`.
- The check is `misfit`. The user gets a `result`, which can give its `summary`.

For many rings read `study`, which averages them with `pooling` and draws them with `forest`.
"""
