"""Helmholtz moments.

They fit a sphere in any dimension, with no model for the angles. Read `equation` for the identity,
`instruments` for its test functions, `moments` for the fit, and `choice` for its error.
"""
