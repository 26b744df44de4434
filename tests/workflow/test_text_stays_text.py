import csv

import docx
from support import entry, snakemake, three_groups, write_squares

from epiclust import load_results

ODD = "=1+1 </script><script>alert(1)</script> \"q\" 'q' $x^$ {k} ;touch made; $(touch made) ../é"


def test_odd_names_are_harmless(tmp_path, browse):
    table = three_groups().assign(
        b=lambda rows: -rows["b"], kind=lambda rows: rows["group"].map({0: "@cmd", 1: "_x", 2: ODD})
    )
    table.loc[0, "id"] = ODD
    write_squares(tmp_path / "areas.gpkg", table["id"])
    (folder := tmp_path / "my dönnées {x} $HOME; 'q'").mkdir()
    dataset = entry(
        folder,
        table.rename(columns={"a": ODD}),
        **{
            "path": str(folder / "table.csv"),
            "features": [ODD, "b", "c"],
            "rows": "places",
            "geometry": "areas.gpkg",
        },
        **{
            "title": ODD,
            "description": ODD,
            "cross_tables": ["kind"],
            "layers": {"edge": {"path": "areas.gpkg", "kind": "boundary", "label": ODD}},
        },
        filters=[{"drop": f"`{ODD}` > 29.5", "reason": ODD}],
        analyses={"main": {"k": 3, "names": {1: ODD}}},
    )
    snakemake(tmp_path, {"datasets": {"étude-1": dataset}})
    results = tmp_path / "results/étude-1"
    assert not list(tmp_path.rglob("made"))
    page = browse(results / "report.html")
    assert page.inner_text("h1") == ODD
    assert ODD in page.inner_text("#map-legend")
    assert docx.Document(results / "manuscript.docx").paragraphs[0].text == ODD
    assert "&lt;script&gt;" in (results / "figures/main.map_clusters.svg").read_text(encoding="utf-8")
    cells = [
        cell
        for path in results.rglob("*.csv")
        for row in csv.reader(path.read_text(encoding="utf-8").splitlines())
        for cell in row
    ]
    assert f"'{ODD}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    assert load_results(results).tables["main.profiles"].query("variable == 'b'")["mean"].max() < 0
