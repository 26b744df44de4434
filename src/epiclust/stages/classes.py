"""A mixture's table of fit at each k from 1."""

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits
from epiclust.evidence.class_fits import ClassTable
from epiclust.evidence.class_table import class_table
from epiclust.parameters.classes import ClassesParameters


def run(parameters: ClassesParameters, *, coded: Coded, fits: Fits) -> ClassTable:
    return class_table(fits.procedure, coded.x, coded.weights, fits.by_k, test=parameters.test)
