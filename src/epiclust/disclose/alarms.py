"""What may be passed on of a scan of people: whether it found a cluster, and nothing of where or of how many."""

from epiclust.artifacts.disease import Alarm


def release_alarm(exact: Alarm) -> Alarm:
    """A centre is a home, a radius reaches another, and a cluster can consist of cases alone."""
    return Alarm(
        name=exact.name,
        title=exact.title,
        kind=exact.kind,
        model=exact.model,
        direction=exact.direction,
        max_share=exact.max_share,
        simulations=exact.simulations,
        verdict=exact.verdict,
        p=_coarse(exact.p),
        p_overdispersed=_coarse(exact.p_overdispersed),
        clusters=None,
        leading=None,
    )


def _coarse(p: float) -> float:
    """Rounded up to a usual level, since an exact p would give away the likelihood ratio, and that the counts."""
    return next(level for level in (0.01, 0.05, 0.1, 1.0) if p <= level)
