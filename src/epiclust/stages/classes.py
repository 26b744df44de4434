"""A mixture's table of fit at each k from 1."""

from dataclasses import replace

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits, Partition
from epiclust.evidence.class_fits import ClassTable
from epiclust.evidence.class_table import class_table
from epiclust.parameters.classes import ClassesParameters


def run(parameters: ClassesParameters, *, coded: Coded, fits: Fits, partition: Partition | None = None) -> ClassTable:
    if partition and partition.further:
        fits = Fits(replace(fits.procedure, ks=fits.procedure.ks + partition.evidence.added), partition.further)
    return class_table(fits.procedure, coded.x, coded.weights, fits.by_k, test=parameters.test)
