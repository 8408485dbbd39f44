"""What follows from a fit: covariances, intervals, tests, bias and resampling."""
