"""Our estimator of a sphere.

Read `fit` for the whole path. Its steps are `scene`, which prepares the points (with `plane` for a
circle in space), the model check in `misfit` and `rivals`, one of the methods `geometric`, `sieve`
and `helmholtz`, and `uncertainty`. Each method hands back a `solution`, and the user gets a
`result`. `dependence` deals with rows that are not independent.

For many rings read `study`, which fits them with `rings`, averages them with `pooling` and draws
them with `forest`.
"""
