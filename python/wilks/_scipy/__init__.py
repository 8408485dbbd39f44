"""The parts of `scipy_fit`. They import scipy, so they are loaded at its first call."""
