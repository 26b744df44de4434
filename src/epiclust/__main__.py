"""`python -m epiclust`."""

import sys

from epiclust.cli import main

sys.exit(main())
