"""The scan's CPU time against SaTScan's, on the same maps, with 999 simulations on one thread.

python benchmarks/scan.py PATH_TO_SATSCAN     both ratios, after checking that the clusters are the same
python benchmarks/scan.py --tracts            time and memory for 75,000 places, with circles of up to 1%
"""

import argparse
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epiclust.parallel import use_threads
from epiclust.spatial.scan.clusters import Scan
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.search import Search

SIMULATIONS = 999


@dataclass(frozen=True)
class Study:
    xy: np.ndarray
    cases: np.ndarray
    population: np.ndarray


@dataclass(frozen=True)
class Answer:
    places: list[int]
    ratio: float
    p: float
    seconds: float


def planted(places: int, years: int, seed: int = 0) -> Study:
    """One case for 1,000 people a year, and 1.5 in 2% of the places in the last quarter of the years."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100, (places, 2)).round(5)
    population = np.tile(rng.integers(1_000, 8_000, (places, 1)), years)
    risk = np.ones(population.shape)
    risk[np.argsort(np.linalg.norm(xy - 30, axis=1))[: places // 50], years * 3 // 4 :] = 1.5
    return Study(xy, rng.poisson(population * risk / 1_000), population)


def ours(study: Study, search: Search) -> Answer:
    began = time.process_time()
    with use_threads(1):
        first = Scan(study.xy, Counts.of(study.cases, study.population), search).run(SIMULATIONS, 0).clusters[0]
    return Answer(first.places.tolist(), first.log_likelihood_ratio, first.p, time.process_time() - began)


def satscan(program: Path, study: Study, direction: str = "high", model: str = "poisson") -> Answer:
    """It is given periods of equal length, which calendar years are not."""
    years = study.cases.shape[1]
    controls = study.population - study.cases
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = {
            "geo": [f"{place} {x} {y}" for place, (x, y) in enumerate(study.xy)],
            "cas": [f"{place} {count} {year + 1}" for (place, year), count in np.ndenumerate(study.cases) if count],
            "ctl": [f"{place} {count} {year + 1}" for (place, year), count in np.ndenumerate(controls) if count],
            "pop": [f"{place} 1 {people}" for place, people in enumerate(study.population[:, 0])],
        }
        for ending, lines in tables.items():
            (folder / f"in.{ending}").write_text("\n".join(lines) + "\n")
        settings = {
            "CaseFile": folder / "in.cas",
            "ControlFile": folder / "in.ctl",
            "PopulationFile": folder / "in.pop",
            "CoordinatesFile": folder / "in.geo",
            "ResultsFile": folder / "out.txt",
            "CoordinatesType": 0,
            "PrecisionCaseTimes": 4,
            "StartDate": 1,
            "EndDate": years,
            "AnalysisType": 3 if years > 1 else 1,
            "ModelType": ["poisson", "bernoulli"].index(model),
            "ScanAreas": ["high", "low", "both"].index(direction) + 1,
            "TimeAggregationUnits": 4,
            "TimeAggregationLength": 1,
            "MaxSpatialSizeInPopulationAtRisk": 50,
            "MaxTemporalSize": 50,
            "MonteCarloReps": SIMULATIONS,
            "PValueReportType": 1,
            "ReportGiniClusters": "n",
            "MostLikelyClusterEachCentroidASCII": "y",
            "CensusAreasReportedClustersASCII": "y",
            "NumberParallelProcesses": 1,
            "LogRunToHistoryFile": "n",
        }
        options = [part for key, value in settings.items() for part in (f"--{key}", str(value))]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([program, *options], cwd=folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if not (folder / "out.col.txt").exists():
            raise SystemExit(f"SaTScan gave no result:\n{done.stdout[-2000:]}{done.stderr}")
        members = [line.split() for line in (folder / "out.gis.txt").read_text().splitlines()]
        report = (folder / "out.txt").read_text().splitlines()

    def first(label: str) -> float:
        return float(next(line for line in report if line.strip().startswith(label)).split(":")[1].strip(" <"))

    return Answer(
        sorted(int(row[0]) for row in members if row[1] == "1"),
        first("Log likelihood ratio"),
        first("P-value"),
        after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("satscan", nargs="?", type=Path)
    what.add_argument("--tracts", action="store_true")
    arguments = parser.parse_args()
    for years in (1, 2):
        ours(planted(100, years), Search())  # loads the compiled kernels
    if arguments.tracts:
        answer = ours(planted(75_000, 1), Search(max_share=0.01))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"75,000 places: {answer.seconds:.1f} CPU s, {megabytes:,.0f} MB at most")
        return
    for places, years in ((3_000, 1), (1_000, 20)):
        study = planted(places, years)
        mine = ours(study, Search())
        theirs = satscan(arguments.satscan.resolve(), study)
        if mine.places != theirs.places or abs(mine.ratio - theirs.ratio) > 1e-4:
            raise SystemExit(f"The clusters differ:\n{mine}\n{theirs}")
        print(
            f"{places:,} places × {years}: SaTScan {theirs.seconds:.1f} CPU s, epiclust {mine.seconds:.2f}, "
            f"{theirs.seconds / mine.seconds:.0f}× faster; the same {len(mine.places)} places, ratio {mine.ratio:.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
