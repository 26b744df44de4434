"""Every job that a config asks for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from epiclust.pipeline.estimating import Estimating
from epiclust.pipeline.experiments import assign_job, comparison_job, simulation_job
from epiclust.pipeline.files import Finder
from epiclust.pipeline.jobs import Download, Job
from epiclust.pipeline.preparing import Preparing
from epiclust.pipeline.presenting import Presenting
from epiclust.pipeline.replicating import original_of
from epiclust.settings.config import Simulation, validate


class Plan:
    """`finals` maps a folder under results/ to the job whose output is published there.

    `folders` are where relative paths are looked for after the working folder. `Finder` explains the rest.
    """

    def __init__(
        self,
        config: Mapping[str, object],
        folders: Sequence[Path],
        remember: bool = True,
        is_made: Callable[[Path], bool] | None = None,
    ) -> None:
        self.config = settings = validate(config)
        written = [f"results/{name}" for name in (*settings.datasets, *settings.new_rows)]
        self.finder = finder = Finder(settings.data_dir, folders, written, remember=remember, is_made=is_made)
        self.datasets: dict[str, Estimating] = {}
        for name, dataset in sorted(settings.datasets.items(), key=lambda item: (bool(item[1].replicates), item[0])):
            preparing = Preparing(name, dataset, settings.seed, finder)
            self.datasets[name] = Estimating(preparing, original_of(preparing, self.datasets))
        self.reports = {name: Presenting(numbers).report() for name, numbers in self.datasets.items()}
        self.assigned = {
            name: assign_job(name, rows, self.datasets, finder) for name, rows in settings.new_rows.items()
        }
        studies = settings.simulations or {"small": Simulation(orientation="reflected")}
        self.simulations = {
            f"simulation/{name}": simulation_job(name, study, settings.seed) for name, study in studies.items()
        }
        self.comparisons = {
            f"comparison/{name}": comparison_job(one.preparing) for name, one in self.datasets.items() if one.analyses
        }
        self.finals = self.reports | self.assigned | self.simulations | self.comparisons
        self.jobs = {output: job for final in self.finals.values() for output, job in final.lineage.items()}
        self.downloads = {
            source.key: source
            for job in self.jobs.values()
            for source in job.inputs.values()
            if isinstance(source, Download)
        }

    @cached_property
    def links(self) -> dict[str, Job]:
        """The jobs by their stable paths. Those of one stage that share a label are `label`, `label.2` and so on."""
        links: dict[str, Job] = {}
        for output, job in self.jobs.items():
            path = output.rpartition("-")[0]
            numbered = (f"{path}.{number}" if number > 1 else path for number in count(1))
            links[next(free for free in numbered if free not in links)] = job
        return links
