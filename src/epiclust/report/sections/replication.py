"""Another dataset's clusters in these rows. It has not passed the gate, so for people it is confidential."""

import pandas as pd

from epiclust.estimate.replication import Replication
from epiclust.report.plot.transitions import transitions
from epiclust.report.sheet import Sheet
from epiclust.report.wording import counted, interval, sentences, signed, stacked


def add(sheet: Sheet, found: Replication) -> None:
    name = found.original
    lines = []
    for line, both in found.compared.groupby("line", sort=False):
        for sample, rows in both[both["cluster"] != "all"].groupby("sample", sort=False):
            cells = {
                f"Cluster {row.cluster}": stacked(interval(row.estimate, row.low, row.high))
                for row in rows.itertuples()
            }
            lines.append({"Figure": line, "Sample": sample} | cells)
    caption = sentences(
        f"The model of {name} put {counted(found.assigned, 'row')} here in its own clusters, which keep its numbers. "
        "Intervals are 95%. Only what both datasets estimate alike is shown.",
        f"Its filters left out {found.unassigned:,} more." if found.unassigned else None,
    )
    title = f"The clusters of {name}, there and here"
    sheet.table("clusters", "replication", found.compared, title=title, caption=caption, shown=pd.DataFrame(lines))
    answer = (
        f"The clusters of {name} agree with those fitted afresh here at an adjusted Rand index of "
        f"{signed(f'{found.agreement:.2f}')}, where 1 is the same partition and 0 is chance."
    )
    shown = _crossed(found.overlap, "cluster", "fresh", f"Cluster of {name}", "Fresh")
    title = "Agreement with a fresh fit"
    sheet.table("clusters", "replication_overlap", found.overlap, title=title, caption=answer, shown=shown)
    sheet.finding(answer)
    if len(moves := found.transitions):
        stayed = moves.loc[moves["earlier"] == moves["cluster"], "rows"].sum()
        caption = (
            f"Of the {counted(int(moves['rows'].sum()), 'id')} in both datasets, {stayed:,} stayed in their cluster. "
            "One id is taken to be one person or place. Counts are unweighted."
        )
        shown = _crossed(moves, "earlier", "cluster", f"Cluster in {name}", "Now")
        sheet.table("clusters", "transitions", moves, title="Transitions, in figures", caption=caption, shown=shown)
        sheet.figure("clusters", "transitions", transitions(moves), title="Transitions", caption=caption)
    sheet.method(f"Rows were also assigned to the clusters of {name} by its fitted model, and compared with it.")


def _crossed(table: pd.DataFrame, down: str, across: str, heading: str, prefix: str) -> pd.DataFrame:
    wide = table.pivot_table("rows", down, across, aggfunc="sum", fill_value=0)
    return wide.add_prefix(f"{prefix} ").rename_axis(heading).reset_index()
