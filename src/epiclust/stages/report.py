"""Everything that results/<dataset> holds."""

import shutil
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from epiclust.evaluate.privacy import count_text
from epiclust.report.csv_files import write_csv
from epiclust.report.exhibits import Exhibits
from epiclust.report.methods_text import method_title, methods_text
from epiclust.report.nearness_section import nearness_table
from epiclust.report.page import write_page
from epiclust.report.wording import VERDICTS, in_words
from epiclust.stages.gathering import gather
from epiclust.stages.row_files import unmatched_ids, write_row_files
from epiclust.stages.task import Task

_SECTIONS = {
    "clusters": "Profiles",
    "evidence": "Evidence",
    "outcomes": "Outcomes",
    "outliers": "Outliers",
    "maps": "Maps",
    "model": "The model",
}
_CLOSING = {
    "comparison": "The analyses compared",
    "associations": "Associations",
    "spatial": "Spatial patterns",
}
_SUMMARISED = ("method", "k", "verdict", "headline", "explanation", "reason", "p", "outliers", "som")


def run(task: Task) -> None:
    settings, cleaned = task.settings, task.read("clean", "clean")
    dataset, names, places = settings["dataset"], settings["analyses"], None
    if "places" in task.inputs:
        from epiclust.stages.stored_places import load_places

        places = load_places(task)
    ids = write_row_files(task, places)
    write_csv(pd.DataFrame(cleaned["flow"]), task.path("flow.csv"))
    roles = [f"{stage}_{name}" for name in names for stage in ("draw", "map")]
    roles = [role for role in (*roles[:2], "describe", "compare", "autocorrelation", *roles[2:]) if role in task.inputs]
    contents = dict(zip(roles, gather(map(task.inputs.__getitem__, roles), task.output).values(), strict=True))
    for name in names:
        contents.get(f"map_{name}", []).extend(_nearness(task, name))
    everything = [item for items in contents.values() for item in items]
    analyses = [_analysis(task, name, contents[f"draw_{name}"] + contents.get(f"map_{name}", [])) for name in names]
    files = [task.read(role, "table") for role in sorted(task.inputs) if role.startswith("file_")]
    private, title, rows = dataset["rows"] == "people", dataset["title"] or task.dataset, len(ids)
    summary = {
        "title": title,
        "synthetic": dataset["synthetic"],
        "id": cleaned["id"],
        "rows_read": cleaned["flow"][0]["remaining"],
        "rows_analysed": rows,
    }
    if not private:
        summary["rows_with_suppressed_values"] = int(task.load("clean", "features")["suppressed"].sum())
    summary["analyses"] = {
        one["name"]: {key: one[key] for key in _SUMMARISED}
        | {"sizes": {row["cluster"]: row["rows"] for row in one["clusters"]}}
        for one in analyses
    }
    summary |= task.read("compare", "contents")["facts"] if "compare" in task.inputs else {}
    task.write(
        "summary", summary | {"settings": dataset, "inputs": _checksums(files), "versions": settings["versions"]}
    )
    made = {item["name"].rpartition(".")[2] for item in everything if "name" in item}
    methods, references = methods_text(dataset, cleaned["flow"], analyses, made, settings["versions"]["epiclust"])
    write_page(
        task.path("report.html"),
        "report.html",
        **{
            "title": title,
            "private": private,
            "noun": dataset["rows"],
            "flow": cleaned["flow"],
            "analyses": analyses,
        },
        **{key: dataset[key] for key in ("synthetic", "description", "credits")},
        findings=_findings(analyses[0], cleaned, dataset["rows"]),
        notes=_notes(task, files, places, rows, private),
        data=[item for item in everything if item["section"] == "data"],
        closing=_sections(everything, _CLOSING),
        map=places and _map(task, places, ids, analyses, private),
        methods=methods,
        references=references,
    )


def _nearness(task: Task, name: str) -> list[dict[str, Any]]:
    """Tabulated here, so that the maps need not wait for the test."""
    exhibits = Exhibits(task.output, name, task.settings["dataset"]["synthetic"])
    if f"nearness_{name}" in task.inputs and (result := task.read(f"nearness_{name}", "nearness")):
        nearness_table(exhibits, result, task.settings["layers"])
    return exhibits.items


def _checksums(files: list[dict[str, Any]]) -> dict[str, str]:
    """By file name. Different files of one name, from different folders, are numbered."""
    listed: dict[str, str] = {}
    for name, same in groupby(sorted({pair for file in files for pair in file["sha256"].items()}), itemgetter(0)):
        listed |= {name + f" ({number})" * (number > 1): pair[1] for number, pair in enumerate(same, 1)}
    return listed


def _sections(items: list[dict[str, Any]], titles: dict[str, str]) -> list[dict[str, Any]]:
    sections = [
        {"title": title, "items": [item for item in items if item["section"] == key]} for key, title in titles.items()
    ]
    return [section for section in sections if section["items"]]


def _analysis(task: Task, name: str, items: list[dict[str, Any]]) -> dict[str, Any]:
    about = task.read(f"evaluate_{name}", "evaluation")
    shutil.copyfile(task.inputs[f"evaluate_{name}"] / "model.npz", task.path(f"models/{name}.npz"))
    evidence = about["evidence"]
    headline = VERDICTS[evidence["verdict"]]
    told = {
        "name": name,
        "about": about,
        "coding": about["coding"],
        "method": method_title(about),
        "headline": headline,
        "sections": _sections(items, _SECTIONS),
    }
    return evidence | task.read(f"draw_{name}", "contents")["facts"] | told


def _findings(analysis: dict[str, Any], cleaned: dict[str, Any], noun: str) -> list[str]:
    flow = cleaned["flow"]
    findings = [f"{flow[-1]['remaining']:,} {noun} were analysed, of {flow[0]['remaining']:,} rows read."]
    if analysis["outliers"] is not None:
        findings.append(
            f"{analysis['outliers']:,} of them "
            f"{'is an outlier' if analysis['outliers'] == 1 else 'are outliers'} within their cluster."
        )
    if extremes := cleaned["extremes"]:
        features = in_words(list(dict.fromkeys(feature for _, feature, _ in extremes)))
        findings.append(
            f"{len(extremes):,} more {'row was' if len(extremes) == 1 else 'rows were'} left out for a value of "
            f"{features} far beyond all others, a probable error; see the top of outliers.csv. If the value is real, "
            "give the variable a `transform`, or list the value under its `valid`."
        )
    if bounds := analysis["about"]["bounds"]:
        findings.append(
            "With suppressed values at the ends of their intervals, the clusters agree with these at an "
            f"adjusted Rand index of {in_words([format(bound['ari'], '.2f') for bound in bounds])}."
        )
    return [*findings, analysis["reason"], *analysis["findings"]]


def _notes(task: Task, files: list[dict[str, Any]], places: Any, rows: int, private: bool) -> list[str]:
    stored, notes = (
        task.load("clean", "features"),
        [f"{file['file']}: {note}" for file in files for note in file["notes"]],
    )
    unmatched = unmatched_ids(task).groupby(["file", "problem"], sort=False).size()
    if len(unmatched):
        counts = [
            f"{count_text(count, None, private)} {problem.replace('this file', file)}"
            for (file, problem), count in unmatched.items()
        ]
        notes.append(f"Ids on one side of a join only: {'; '.join(counts)}. unmatched.csv lists them.")
    counts_of = {
        "Gaps that were filled in": task.read("clean", "clean")["imputed"],
        "Rows with a suppressed value, kept as an interval": int(stored["suppressed"].sum()),
    }
    if places is not None:
        notes += task.read("places", "places")["notes"]
        counts_of["Rows without a place, which are clustered but not mapped"] = int(
            (~places.placed[stored["rows"]]).sum()
        )
    return list(dict.fromkeys(notes)) + [
        f"{what}: {count_text(count, rows, private)}." for what, count in counts_of.items() if count
    ]


def _map(
    task: Task, places: Any, ids: pd.Series, analyses: list[dict[str, Any]], private: bool
) -> dict[str, Any] | None:
    from epiclust.report.interactive_map import Partition, map_data

    partitions = [
        Partition(
            one["name"],
            task.load(f"draw_{one['name']}", "groups")["index"],
            [f"{row['cluster']}: {row['name']}" for row in one["clusters"]],
            [row["colour"] for row in one["clusters"]],
            task.load(f"evaluate_{one['name']}", "partition")["outliers"],
        )
        for one in analyses
    ]
    about, columns = task.read("describe", "variables"), task.load("describe", "variables")["values"].T
    values = {
        entry["label"]: column
        for entry, column in zip(about["variables"], columns, strict=True)
        if entry["kind"] != "category" and not entry["is_location"]
    }
    shown = None if private else [f"{ids.name} {key}" for key in ids]
    return map_data(
        places.take(task.load("clean", "features")["rows"]),
        shown,
        partitions,
        values,
        task.settings["layers"],
        task.settings["dataset"]["tiles"],
    )
