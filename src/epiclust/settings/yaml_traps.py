"""Where YAML reads something other than what a person meant."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import yaml
from pydantic_core import ErrorDetails

QUOTING = "Put text in quotes if it starts with a symbol, or holds `: `, or stands in braces and holds a comma or `[`."
_THOUSANDS = "In braces or brackets a comma ends a value, so write a number without one: 100000."
_COMMA = 'In braces or brackets a comma ends a value, so put text that holds one in quotes: "max(a, b)".'
_NAMING_KEYS = ("categories", "names")


def traps_in(document: yaml.Node | None) -> list[str]:
    """Those that only the text shows: once it is read, they look like what was meant."""
    found = [trap for node in _nodes(document, set()) for trap in _traps_at(node)]
    return [f"Line {line + 1}: {message}" for line, message in sorted(found)]


def _nodes(node: yaml.Node | None, seen: set[int]) -> Iterator[yaml.Node]:
    if node is None or id(node) in seen:
        return
    seen.add(id(node))
    yield node
    if isinstance(node, yaml.MappingNode):
        yield from (inner for pair in node.value for part in pair for inner in _nodes(part, seen))
    elif isinstance(node, yaml.SequenceNode):
        yield from (inner for item in node.value for inner in _nodes(item, seen))


def _traps_at(node: yaml.Node) -> Iterator[tuple[int, str]]:
    if _is_plain(node, r"0[0-7]+") and int(node.value, 8) != int(node.value):
        yield node.start_mark.line, f'{node.value} is read as {int(node.value, 8)}, in base 8. Write "{node.value}".'
    if isinstance(node, yaml.SequenceNode):
        # [777,999] may be two codes, but no code is written 000.
        for first, second in pairwise(node.value):
            if _is_one_number(first, second) and second.value.startswith("0"):
                yield second.start_mark.line, f"{first.value},{second.value} is read as two values. {_THOUSANDS}"
    if not isinstance(node, yaml.MappingNode):
        return
    split = [(first, key) for (_, first), (key, value) in pairwise(node.value) if _is_plain(value, "")]
    numbers = [(first, key) for first, key in split if _is_one_number(first, key)]
    for first, key in numbers:
        yield key.start_mark.line, f"{first.value},{key.value} is read as {first.value} and a key. {_THOUSANDS}"
    keys = set()
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or _is_plain(value, ""):
            continue
        if key.value in keys:
            yield key.start_mark.line, f"`{key.value}` is given twice, and the first would be lost. Make them one."
        keys.add(key.value)


def _is_plain(node: yaml.Node, pattern: str) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and bool(re.fullmatch(pattern, node.value))


def _is_one_number(first: yaml.Node, second: yaml.Node) -> bool:
    is_adjacent = second.start_mark.index == first.end_mark.index + 1
    return is_adjacent and _is_plain(first, r"(.*\D)?\d{1,3}") and _is_plain(second, r"\d{3}(\D.*)?")


def with_yes_and_no_named(value: object, key: object = None) -> object:
    """YAML reads Yes and No as true and false, which as the name of a category they never are."""
    if not isinstance(value, Mapping):
        return value
    if key in _NAMING_KEYS and any(isinstance(name, bool) for name in value.values()):
        words = {True: "Yes", False: "No"}
        return {code: words[name] if isinstance(name, bool) else name for code, name in value.items()}
    return {name: with_yes_and_no_named(inner, name) for name, inner in value.items()}


def hint_for(problem: ErrorDetails) -> str:
    """What to add to a problem that one of YAML's rules probably caused. Snakemake hands over no text to search."""
    given, last = problem["input"], str(problem["loc"][-1]) if problem["loc"] else ""
    is_stray_key = problem["type"] == "extra_forbidden" and given is None
    is_stray_entry = problem["type"] == "string_type" and given is None
    if problem["type"] == "string_type" and isinstance(given, bool):
        return ". YAML reads Yes, No, On and Off as true or false, so put the word in quotes."
    if (problem["type"] == "invalid_key" and last.isdigit()) or (is_stray_key and re.match(r"\d{3}", last)):
        return f" {_THOUSANDS}"
    if is_stray_key and ":" in last:
        return " Put a space after the colon."
    if is_stray_key or (isinstance(given, str) and given.count("(") > given.count(")")):
        return f" {_COMMA}"
    return f". {_COMMA}" if is_stray_entry else ""
