"""The spatial patterns behind the nearness test. They depend on the places alone, so every analysis shares them."""

from epiclust.spatial.nearness import FEWEST_PLACES, MOST_PLACES, spatial_patterns
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task


def run(task: Task) -> None:
    places = load_analysed_places(task)
    xy = places.xy[places.placed]
    is_testable = FEWEST_PLACES <= len(xy) <= MOST_PLACES and (xy != xy[0]).any()
    task.save("patterns", patterns=spatial_patterns(xy) if is_testable else None)
