"""The intensity of a Poisson process seen through uniform noise."""

from deconvlib.poisson.bandwidth import Selection
from deconvlib.poisson.baselines import (
    BaselineIntensity,
    gaussian_deconvolution,
    oracle_bandwidth,
    plain_intensity,
)
from deconvlib.poisson.bounds import (
    deviation_bound,
    meyer_wavelet,
    oracle_constant,
    poisson_divergence,
)
from deconvlib.poisson.estimator import KernelIntensity, kernel_intensity
from deconvlib.poisson.kernels import BIWEIGHT, EPANECHNIKOV, Kernel, kernel_of_order
from deconvlib.poisson.model import INTENSITIES, SCENARIOS, Intensity, Scenario, l2_error, simulate
from deconvlib.poisson.recommended import IntensityFit, fit_intensity
from deconvlib.poisson.variance import (
    campbell_variance,
    exact_risk,
    lemma1_variance,
    smoothed_intensity,
)

__all__ = [
    "BIWEIGHT",
    "EPANECHNIKOV",
    "INTENSITIES",
    "SCENARIOS",
    "BaselineIntensity",
    "Intensity",
    "IntensityFit",
    "Kernel",
    "KernelIntensity",
    "Scenario",
    "Selection",
    "campbell_variance",
    "deviation_bound",
    "exact_risk",
    "fit_intensity",
    "gaussian_deconvolution",
    "kernel_intensity",
    "kernel_of_order",
    "l2_error",
    "lemma1_variance",
    "meyer_wavelet",
    "oracle_bandwidth",
    "oracle_constant",
    "plain_intensity",
    "poisson_divergence",
    "simulate",
    "smoothed_intensity",
]
