import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data that EPICLUST_DATA names."""
    folder = os.environ.get("EPICLUST_DATA")
    if not folder:
        pytest.skip("EPICLUST_DATA is not set")
    return Path(folder).resolve()
