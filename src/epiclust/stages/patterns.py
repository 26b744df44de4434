"""The spatial patterns behind the nearness test. They depend on the places alone, so every analysis shares them."""

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.fitted import Patterns
from epiclust.artifacts.located import Located
from epiclust.spatial.layer_test import FEWEST_PLACES, MOST_PLACES
from epiclust.spatial.nearness import spatial_patterns


def run(parameters: None, *, cleaned: Cleaned, located: Located) -> Patterns:
    places = located.places.take(cleaned.rows)
    xy = places.xy[places.placed]
    is_testable = FEWEST_PLACES <= len(xy) <= MOST_PLACES and (xy != xy[0]).any()
    return Patterns(spatial_patterns(xy) if is_testable else None)
