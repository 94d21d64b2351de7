name: deconvlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - numpy>=2.0,<3
  - scipy>=1.15,<2
  - numba>=0.61,<1
  - matplotlib-base>=3.9,<4
  - pandas>=2.2,<4
  - pip
  - pip:
      # The rest comes from pyproject.toml: conda-forge lacks some of the Sphinx extensions.
      - -e .[test]
      - jupyterlab-open-url-parameter>=0.4,<1  # how the Binder button hands over its notebook
