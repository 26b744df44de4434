"""Where the workflow, studies and profiles lie: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
STUDIES = BUNDLE / "config" / "studies"
EXAMPLES = BUNDLE / "config" / "examples.yaml"
