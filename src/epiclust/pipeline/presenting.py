"""The jobs that turn a dataset's numbers into tables, figures, maps and its report."""

from epiclust import __version__
from epiclust.parameters.disease import DrawDiseaseParameters
from epiclust.parameters.presenting import (
    Audience,
    DrawComparisonParameters,
    DrawDataParameters,
    DrawParameters,
    LayerLook,
    Look,
    MapParameters,
    Naming,
    Preparation,
    Remark,
    ReportParameters,
)
from epiclust.pipeline.estimating import Estimating
from epiclust.pipeline.jobs import Job, several
from epiclust.pipeline.shown_settings import shown_settings


class Presenting:
    def __init__(self, numbers: Estimating) -> None:
        self.numbers, self.preparing, self.dataset = numbers, numbers.preparing, numbers.dataset
        self.layers = {
            name: LayerLook(kind=one.kind, label=one.label or name) for name, one in self.dataset.layers.items()
        }
        self.audiences: list[Audience] = ["shared", "confidential"] if numbers.disclose else ["all"]

    def _naming(self, analyses: list[str]) -> Naming:
        given = {name: dict(sorted(self.dataset.analyses[name].names.items())) for name in analyses}
        return Naming(primary=next(iter(self.numbers.analyses), ""), given=given, colours=self.dataset.colours)

    def _exhibits(self, audience: Audience) -> dict[str, Job]:
        """A job that makes what is passed on is given the release, and nothing that has rows."""
        numbers, dataset, located = self.numbers, self.dataset, self.preparing.locate
        look, jobs = Look(audience=audience, synthetic=dataset.synthetic), {}

        def add(stage: str, label: str, parameters: object, analyses: list[str], **exact: Job | None) -> None:
            estimates = several("estimates", {name: numbers.estimates[name] for name in analyses})
            inputs = {"description": numbers.describe, **estimates, **exact}
            inputs = {"release": numbers.disclose} if audience == "shared" else inputs
            name = f"{label}.confidential" if audience == "confidential" else label
            jobs[f"{audience}/{stage}/{label}"] = Job(self.preparing.name, stage, name, parameters, inputs)

        for name in numbers.analyses:
            shown = [numbers.analyses[0], name]
            naming, fence = self._naming(shown), dataset.analyses[name].fence
            add("draw", name, DrawParameters(analysis=name, look=look, naming=naming, fence=fence), shown)
            if located:
                mapping = MapParameters(analysis=name, look=look, naming=naming, layers=self.layers)
                add("map", name, mapping, shown, located=located)
        moran = numbers.autocorrelation
        data = DrawDataParameters(
            look=look,
            remarks={name: Remark(**one.only("label", "domain", "reason")) for name, one in dataset.variables.items()},
            correlation_threshold=dataset.correlation_threshold,
            notes=[association.note for association in self.preparing.associations],
            layers=self.layers if moran else {},
        )
        add("draw_data", "data", data, [], autocorrelation=moran, located=moran and located)
        if numbers.compare:
            both = DrawComparisonParameters(analyses=numbers.analyses, look=look, naming=self._naming(numbers.analyses))
            add("draw_comparison", "analyses", both, numbers.analyses, compared=numbers.compare)
        if numbers.disease.has_events and audience != "shared":
            notes = [asked.note for asked in self.preparing.regressions]
            drawing = DrawDiseaseParameters(look=look, layers=self.layers, notes=notes)
            counted = {"tallies": numbers.disease.rates, "scans": numbers.disease.scan}
            inputs = {**counted, "autocorrelation": moran, "located": located}
            jobs[f"{audience}/draw_disease/rates"] = Job(self.preparing.name, "draw_disease", "rates", drawing, inputs)
        return jobs

    def report(self) -> Job:
        numbers, preparing, dataset = self.numbers, self.preparing, self.dataset
        exhibits = {key: job for audience in self.audiences for key, job in self._exhibits(audience).items()}
        inputs = {
            "cleaned": preparing.clean,
            "description": numbers.describe,
            "located": preparing.locate,
            "compared": numbers.compare,
            "release": numbers.disclose,
            "scans": numbers.disease.scan,
            "named": numbers.disease.rates if dataset.name else None,
            **numbers.partitions,
            **several("estimates", numbers.estimates),
            **several("exhibits", exhibits),
            **several("nearness", {name: fitting.nearness() for name, fitting in numbers.fittings.items()}),
        }
        before = {output: job for source in inputs.values() if source for output, job in source.lineage.items()}
        inputs |= several("tables", {job.name: job for job in before.values() if job.stage == "ingest"})
        versions = {
            library: version for job in before.values() for library, version in job.code.versions.items() if version
        }
        formulas = " ".join(variable.formula or "" for variable in dataset.variables.values())
        parameters = ReportParameters(
            title=dataset.title or preparing.name,
            description=dataset.description,
            credits=[credit.model_dump() for credit in dataset.credits],
            synthetic=dataset.synthetic,
            rows=dataset.rows,
            analyses=numbers.analyses,
            naming=self._naming(numbers.analyses),
            layers=self.layers,
            tiles=dataset.tiles,
            preparation=Preparation(
                questionnaire=preparing.recipe["questionnaire"],
                missing_data=preparing.recipe["missing_data"],
                survey=preparing.recipe["survey"],
                iotf=[edition for edition in ("2000", "2012") if f"iotf_{edition}" in formulas],
            ),
            seed=preparing.seed,
            settings={audience: shown_settings(preparing, audience) for audience in self.audiences},
            versions=versions | {"epiclust": __version__},
        )
        return Job(preparing.name, "report", "results", parameters, inputs)
