"""Which setting, file or code has changed since an earlier version of a job."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from textwrap import shorten

from epiclust.pipeline.folders import Instructions, instructions_of
from epiclust.pipeline.jobs import Job

_MOST_NAMED = 4


def because(earlier: Path | None, job: Job) -> str:
    """The end of a sentence, which is empty if nothing is known to have changed."""
    found = _changes(earlier, job) if earlier else []
    if len(found) > _MOST_NAMED:
        found = [*found[:_MOST_NAMED], f"and {len(found) - _MOST_NAMED} more changes"]
    return f", because {'; '.join(found)}" if found else ""


@cache
def _changes(earlier: Path, job: Job) -> list[str]:
    if earlier == Path(job.output) or not instructions_of(earlier).exists():
        return []
    before, now = Instructions.read(instructions_of(earlier)), job.instructions()
    found = list(_differences("", before.parameters, json.loads(json.dumps(now.parameters))))
    for role, source in job.inputs.items():
        if before.inputs.get(role) == source.output:
            continue
        if role in before.inputs and isinstance(source, Job):
            found += _changes(Path(before.inputs[role]), source) or [f"the input {role} changed"]
        else:
            found.append(f"the input {role} is new")
    found += [f"the input {role} is gone" for role in before.inputs if role not in now.inputs]
    found += [f"the code of {name} changed" for name, code in now.code.items() if before.code.get(name, code) != code]
    return list(dict.fromkeys(found))


def _differences(name: str, before: object, now: object) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(now, dict):
        for key in sorted(before | now):
            inner = name if key.startswith("$") else f"{name}.{key}".removeprefix(".")
            yield from _differences(inner, before.get(key), now.get(key))
    elif before != now and "checksums." in name:
        yield f"the file {name.partition('checksums.')[2]} changed"
    elif before != now:
        old, new = (shorten(json.dumps(value, ensure_ascii=False), 60) for value in (before, now))
        yield f"{name} changed from {old} to {new}"
