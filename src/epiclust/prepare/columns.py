"""Variables on demand: a raw column with its codes, recodes and skips applied, or a formula over others."""

import json
from collections.abc import Callable, Collection, Iterable
from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing, nearest
from epiclust.limits import MAX_CATEGORIES
from epiclust.names import GAPS, code_key, find, fold, number_key
from epiclust.parameters.variables import VariableRules, Variables
from epiclust.prepare.adjusting import Adjustment, apply_adjustment, fit_adjustment
from epiclust.prepare.codebook import Entry
from epiclust.prepare.formulas import code_keys, evaluate, holds
from epiclust.prepare.joins import Joined
from epiclust.prepare.sentinels import suspected_codes
from epiclust.prepare.smoothing import fit_prior, smooth_rates
from epiclust.table import SHAPES

Bound = Literal["low", "middle", "high"]
_POSITION = {"low": 0.0, "middle": 0.5, "high": 1.0}
_LONGEST_CHAIN = 60
_SHARE_WITHIN_DENOMINATOR = 0.95


class Columns:
    """Every value spans all the joined rows. Nothing is checked or computed until it is asked for.

    `measure` answers easting(), northing() and distance_to(). `bound` says where suppressed values are put.
    `suppressed` collects the rows that hold one. A standardised or adjusted variable that is not yet among
    `adjustments` is fitted when it is first asked for, to the rows as `weights` then count them.
    `codes_are_text` is false for a model of format 1, which took 250.1 and 250.10 for one code.
    """

    def __init__(
        self,
        joined: Joined,
        variables: Variables,
        measure: Callable[..., Floats] | None = None,
        bound: Bound = "middle",
    ) -> None:
        self.joined = joined
        self.variables = {name: _still_to_apply(name, entry, joined) for name, entry in variables.items()}
        self._measure = measure
        self.bound = bound
        self.size = len(joined.frame)
        self.suppressed = np.zeros(self.size, dtype=bool)
        self.weights = np.ones(self.size)
        self.adjustments: dict[str, Adjustment] = {}
        self.codes_are_text = True
        self.has_every_row = True
        self._exempt = {fold(joined.ids.name), *map(fold, joined.summaries)}
        self._computed: dict[str, pd.Series] = {}
        self._computing: list[str] = []

    def exempt(self, names: Iterable[str | None]) -> None:
        """Spare these columns the search for refusal codes: they are not measurements."""
        self._exempt |= set(map(fold, filter(None, names)))

    def add(self, name: str, values: Floats) -> None:
        self._computed[name] = pd.Series(values)

    def measure(self, function: str, *layer: str) -> Floats:
        if self._measure is None:
            raise InputError(f"{function}() needs to know where the rows are. Add `geometry`.")
        return self._measure(function, *layer)

    def smoothed(self, call: str, events: Floats, population: Floats) -> Floats:
        if not self.has_every_row:
            raise InputError("smoothed() compares places, so it cannot be used in a table's `where` or `summarise`.")
        if call not in self.adjustments:
            kept = self.weights > 0
            self.adjustments[call] = {"levels": {}, "lines": {}, "prior": fit_prior(events[kept], population[kept])}
        return smooth_rates(events, population, self.adjustments[call]["prior"])

    def where(self, name: str) -> str:
        """The variable and its file, to open a message."""
        column = find(name, self.joined.origin)
        return f"File '{self.joined.origin[column]}', column '{column}'" if column else f"Variable '{name}'"

    def declared(self, name: str) -> VariableRules:
        return self.variables.get(find(name, self.variables) or "", {})

    def in_file(self, name: str) -> Entry:
        """What the file says of a column. Of one that the config changes, only its label still holds."""
        variable = self.declared(name)
        if variable.get("formula"):
            return Entry()
        entry = self.joined.codebook.get(find(name, self.joined.codebook) or "", Entry())
        is_changed = any(variable.get(key) for key in ("recode", "standardise_within", "residual_on"))
        return Entry(entry.label) if is_changed else entry

    def is_unordered(self, name: str) -> bool:
        variable = self.declared(name)
        return bool(variable.get("unordered") or (self.in_file(name).is_nominal and not variable.get("ordered")))

    def has_named_codes(self, name: str) -> bool:
        """Whether the file names every value. Labels on the ends of a scale, or on a top code, name only some."""
        named = self.in_file(name).categories
        return bool(named) and bool(code_keys(self.values(name)).dropna().isin(list(named)).all())

    def non_answers(self, name: str) -> list[str]:
        """The codes that the file labels as refused or the like, and of which the config says nothing else."""
        variable = self.declared(name)
        entry = self.joined.codebook.get(find(name, self.joined.codebook) or "")
        if entry is None or variable.get("formula"):
            return []
        return [
            code for code in entry.non_answers if code not in (*variable.get("valid", ()), *variable.get("recode", ()))
        ]

    def unanswered(self, name: str, code: object) -> np.ndarray:
        """The rows that hold this code, if it is one of the `non_answers`."""
        if code_key(code) not in self.non_answers(name):
            return np.zeros(self.size, dtype=bool)
        return (code_keys(self._raw(name, {})) == code_key(code)).to_numpy()

    def require(self, name: str) -> str:
        """The frame's spelling of a raw column."""
        column = find(name, self.joined.frame.columns) or find(name, self.joined.summarised_from)
        if column is None:
            derived = [known for known, variable in self.variables.items() if variable.get("formula")]
            options = {*self.joined.frame.columns, *derived, *self._computed} - {SHAPES, name}
            files = listing(dict.fromkeys(self.joined.origin.values()))
            hint = " Of a table with `summarise`, only the summaries are left." if self.joined.summaries else ""
            raise InputError(
                f"There is no column '{name}' in {files}.{hint} {nearest(name, sorted(options, reverse=True))}"
            )
        return column

    def values(self, name: str) -> pd.Series:
        """Floats, or text if any value is not a number."""
        known = find(name, [*self._computed, *self.variables, *self.joined.frame.columns]) or name
        declared = known if known in self.variables else find(known, self._plain_variables())
        name = declared or known
        if self._computing[-1:] == [name]:
            return _settled(self._raw(name, {}))
        if name not in self._computed:
            if name in self._computing or len(self._computing) > _LONGEST_CHAIN:
                raise InputError(f"The formulas of {listing(self._computing)} go round in a circle, or chain too deep.")
            self._computing.append(name)
            try:
                self._computed[name] = self._derive(name, self.variables.get(name, {}))
            finally:
                self._computing.pop()
        return self._computed[name]

    def spelled(self, name: str) -> pd.Series:
        """As `values`, but a number that has not been recoded is text as the file has it, if that says more."""
        values = self.values(name)
        written = self._written(name)
        if written is None or values.dtype != np.float64 or self.declared(name).get("formula"):
            return values
        return written.where(pd.to_numeric(written, errors="coerce") == values, code_keys(values))

    def matching(self, values: pd.Series, code: object) -> np.ndarray:
        """Where text holds this code: in just this spelling if any row does, and otherwise in any."""
        exact = (code_keys(values, fold) == fold(code)).to_numpy()
        if self.codes_are_text and exact.any() and _is_number(fold(code)):
            return exact
        key = code_key if self.codes_are_text else number_key
        return (code_keys(values, key) == key(code)).to_numpy()

    def _written(self, name: str) -> pd.Series | None:
        column = find(name, self.joined.frame.columns)
        if column is None or not self.codes_are_text:
            return None
        cells = self.joined.version("written", column)
        return cells if cells.dtype == "str" else None

    def _plain_variables(self) -> list[str]:
        """The entries that describe a column under another letter case. `bmi: log(BMI)` is not one."""
        return [
            name for name, entry in self.variables.items() if not entry.get("formula") and name not in self.joined.frame
        ]

    def numbers(self, name: str) -> Floats:
        values = self.values(name)
        if values.dtype != np.float64:
            words = values[pd.to_numeric(values, errors="coerce").isna()].dropna().value_counts().index
            if words.empty:
                return values.to_numpy(np.float64)
            quoted = json.dumps(words[0], ensure_ascii=False)
            raise InputError(
                f"{self.where(name)}: {listing(words)} cannot be read as a number. Say what it means under "
                f"`variables`, with one of:\n    {name}: {{missing: [{quoted}]}}\n    {name}: "
                f"{{recode: {{{quoted}: 0}}}}\n"
                f"    {name}: {{suppressed: [{{code: {quoted}, between: [0, 5]}}]}}"
            )
        return values.to_numpy()

    def coded(self, name: str, levels: list[str] | None = None) -> tuple[Floats, list[str] | None]:
        """Numbers as they are. Text as positions among its categories, or among `levels`, with those."""
        values = self.values(name)
        if levels is None:
            distinct = values.dropna().unique() if values.dtype != np.float64 else []
            has_numbers = any(text[:1] in "<>*" or _is_number(text) for text in distinct[:1000])
            if not len(distinct) or (has_numbers and not self.is_unordered(name)):
                return self.numbers(name), None
            if len(distinct) > MAX_CATEGORIES:
                raise InputError(
                    f"{self.where(name)} holds text with {len(distinct):,} different values, such as "
                    f"{listing(distinct, 3)}. A category may have {MAX_CATEGORIES}: `recode` it, or leave it out."
                )
            levels = sorted(distinct, key=fold)
        text = self.spelled(name)
        found = np.full(self.size, np.nan)
        # From the strictest spelling to the loosest. A number has lost its spelling.
        keys = [fold, code_key] if self.codes_are_text and text.dtype != np.float64 else [number_key]
        for key in keys:
            positions = {key(level): float(position) for position, level in enumerate(levels)}
            found = np.where(np.isnan(found), code_keys(text, key).map(positions).to_numpy(np.float64), found)
        return found, levels

    def _derive(self, name: str, variable: VariableRules) -> pd.Series:
        formula = variable.get("formula")
        values = evaluate(formula, self) if formula else self._raw(name, variable)
        is_code = self.codes_are_text and self.is_unordered(name)
        intervals = variable.get("suppressed", ())
        marks = {rule["code"]: rule["between"] for rule in intervals if rule["code"] is not None}
        replacements = {
            **dict.fromkeys([*self.non_answers(name), *variable.get("missing", ())]),
            **variable.get("recode", {}),
            **{mark: low for mark, (low, _) in marks.items()},
        }
        # The lowest and highest value that each suppressed row can have.
        limits = np.full((self.size, 2), np.nan)
        if replacements:
            keys = self._declared_codes(name, values, replacements)
            for mark, between in marks.items():
                limits[(keys == mark).to_numpy()] = between
            new = keys.map(replacements)
            if values.dtype != np.float64 or any(isinstance(value, str) for value in replacements.values()):
                values = values.astype("str")
                new = new.astype("str")
            values = values.mask(keys.isin(list(replacements)), new.astype(values.dtype))
        values = _settled(values, is_code)
        if not formula and values.dtype == np.float64 and fold(name) not in self._exempt:
            original = values.mask(keys.isin(list(replacements))) if replacements else values
            self._refuse_sentinels(name, original.to_numpy(), variable)
        for skip in variable.get("skips", ()):
            skipped = holds(skip["when"], self) == 1
            values = _with(values, skipped, skip["value"])
            limits[skipped] = np.nan
        for rule in intervals:
            if rule["when"]:
                rows = holds(rule["when"], self) == 1
                values = _with(values, rows, rule["between"][0])
                limits[rows] = rule["between"]
        values = _settled(values, is_code)
        if values.dtype == np.float64 and np.isinf(values).any():
            raise InputError(
                f"{self.where(name)} holds infinity. If it means missing, add `{name}: "
                "{missing: [inf, -inf]}` under `variables`."
            )
        if values.dtype == np.float64 and intervals:
            values = self._within(values, limits, variable.get("denominators", ()))
        if variable.get("standardise_within") or variable.get("residual_on"):
            values = self._adjusted(name, values, variable)
        return values

    def _declared_codes(self, name: str, values: pd.Series, declared: Collection[str]) -> pd.Series:
        """Each row's code among those declared. Unless the values are categories, 99.00 is 99 and 0.5 is "0.50"."""
        if not self.codes_are_text:
            return code_keys(values, number_key)
        written = None if self.declared(name).get("formula") else self._written(name)
        keys = code_keys(values)
        if written is not None and values.dtype == np.float64:
            keys = code_keys(written).where(code_keys(written).isin(list(declared)) & values.notna(), keys)
        if self.is_unordered(name) and values.dtype != np.float64:
            return keys
        equal = code_keys(values, number_key).map({number_key(code): code for code in declared})
        return keys.where(keys.isin(list(declared)), equal.astype("str"))

    def _within(self, counts: pd.Series, limits: Floats, denominators: Iterable[str]) -> pd.Series:
        """With each suppressed count at its `bound`, in an interval that ends no higher than its denominator."""
        hidden = ~np.isnan(limits[:, 0])
        self.suppressed |= hidden
        for name in denominators:
            whole = self.numbers(name)
            # Published counts often exceed a divisor that they are no part of, such as an expected count.
            published = ~hidden & counts.notna().to_numpy() & ~np.isnan(whole)
            if (counts.to_numpy() <= whole)[published].sum() >= _SHARE_WITHIN_DENOMINATOR * published.sum():
                limits = np.fmin(limits, whole[:, None])
        low, high = limits.T
        return counts.mask(hidden, low + _POSITION[self.bound] * (high - low))

    def _adjusted(self, name: str, values: pd.Series, variable: VariableRules) -> pd.Series:
        if values.dtype != np.float64:
            raise InputError(f"{self.where(name)} holds text, which cannot be standardised or adjusted. `recode` it.")
        covariates = pd.DataFrame(
            {other: self._covariate(other) for other in variable.get("residual_on", ())}, values.index
        )
        within = [code_keys(self.values(other)) for other in variable.get("standardise_within", ())]
        groups = reduce(lambda first, second: first + ", " + second, within) if within else None
        if name not in self.adjustments:
            try:
                self.adjustments[name] = fit_adjustment(values.to_numpy(), covariates, groups, self.weights)
            except InputError as error:
                raise InputError(f"{self.where(name)} {error}") from None
        return pd.Series(apply_adjustment(values.to_numpy(), covariates, groups, self.adjustments[name]))

    def _covariate(self, name: str) -> pd.Series:
        is_named = self.declared(name).get("named") or self.has_named_codes(name)
        is_category = is_named or self.is_unordered(name) or self.coded(name)[1] is not None
        return code_keys(self.values(name)) if is_category else self.values(name)

    def _raw(self, name: str, variable: VariableRules) -> pd.Series:
        column = self.require(name)
        if column not in self.joined.frame:
            raise InputError(f"Column '{column}' has many rows for an id. Use one of its table's summaries.")
        if column in self.joined.problems:
            raise InputError(f"{self.where(name)}: {self.joined.problems[column]}")
        if column in self.joined.summed and any(variable.get(key) for key in ("missing", "recode", "suppressed")):
            raise InputError(
                f"{self.where(name)} is summed before codes are read. Declare them under its table's `missing`."
            )
        values = self.joined.frame[column]
        if column in self.joined.versions.get("low", ()):
            low = self.joined.version("low", column)
            high = self.joined.version("high", column)
            self.suppressed |= ((low != high) & values.notna()).to_numpy()
            values = {"low": low, "middle": values, "high": high}[self.bound]
        return self._with_codes(name, values, variable)

    def _with_codes(self, name: str, values: pd.Series, variable: VariableRules) -> pd.Series:
        """With what reading lost of the codes: zeros of a category, and an NA that is said to mean something."""
        written = self._written(name)
        if written is None:
            return values
        marks = [rule["code"] for rule in variable.get("suppressed", ())]
        meant = (GAPS - {""}).intersection([*variable.get("valid", ()), *variable.get("recode", ()), *marks])
        restored = written.str.lower().isin(meant)
        if values.dtype == np.float64 and variable.get("unordered"):
            restored |= pd.to_numeric(written, errors="coerce") == values
        if not restored.any():
            return values
        return (code_keys(values) if values.dtype == np.float64 else values).mask(restored, written)

    def _refuse_sentinels(self, name: str, values: Floats, variable: VariableRules) -> None:
        explained = variable.get("valid", ())
        codes = [code_key(code) for code in suspected_codes(values) if code_key(code) not in explained]
        if codes:
            listed = ", ".join(codes)
            raise InputError(
                f"{self.where(name)}: {listed} stands apart from the other values, like a code for refused or "
                "don't know. "
                f"Say what it is under `variables`, with one of:\n"
                f"    {name}: {{missing: [{', '.join([*variable.get('missing', ()), *codes])}]}}\n    {name}: "
                f"{{valid: [{listed}]}}"
            )


def _still_to_apply(name: str, variable: VariableRules, joined: Joined) -> VariableRules:
    """In `deaths: sum(deaths)`, the codes of deaths were read in the rows that were summed."""
    if not find(name, joined.summarised_from):
        return variable
    if not find(name, joined.summaries) and (variable.get("formula") or find(name, joined.frame.columns)):
        return variable
    return {**variable, "formula": None, "missing": [], "recode": {}, "skips": [], "suppressed": [], "denominators": []}


def _with(values: pd.Series, rows: np.ndarray, value: float | None) -> pd.Series:
    return values.mask(rows, np.nan if value is None else value if values.dtype == np.float64 else repr(value))


def _is_number(text: str) -> bool:
    return bool(pd.notna(pd.to_numeric(text, errors="coerce")))


def _settled(values: pd.Series, is_code: bool = False) -> pd.Series:
    """Floats if every value is a number, unless that would merge codes.

    Otherwise text, with one spelling, the commonest, for each category.
    """
    if values.dtype == np.float64:
        return values
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    numbers = pd.to_numeric(counts.index, errors="coerce")
    if numbers.notna().all() and not (is_code and numbers.astype(np.float64).has_duplicates):
        return values.astype(np.float64)
    commonest: dict[str, str] = {}
    return values.map({text: commonest.setdefault(fold(text), text) for text in counts.index}).astype("str")
