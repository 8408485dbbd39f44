"""Nodes and weights that give the exact mean of a product of three scores, in a standard variable.

Each solves the equations that make it exact for the functions that it names, as Gauss's rules are for powers.
"""

# The log z of an exponential variable: z**a * exp(b * z), for a and b up to 3.
LOG_EXPONENTIAL = (
    (-9.362765052804635, 0.000454666081244156),
    (-5.402813728932619, 0.01348277757265008),
    (-2.959401226914205, 0.09773062057942025),
    (-1.2927650708670821, 0.2912868584602003),
    (-0.09318029832323864, 0.3778446473512433),
    (0.8160508570286129, 0.18983218503557203),
    (1.5497142233792447, 0.02866229781690473),
    (2.1990122213589984, 0.0007059471027651749),
)

# A logistic z: z**a * tanh(z / 2)**b, for a and b up to 3.
LOGISTIC = tuple(
    (sign * z, weight)
    for z, weight in (
        (0.6892264692250923, 0.3136833546935686),
        (2.2653418233226965, 0.15517512106458597),
        (4.532511706912148, 0.029931742967118518),
        (8.367004598992139, 0.0012097812747268867),
    )
    for sign in (-1, 1)
)
