"""The words by which people label summaries, settings and columns."""

import re
from typing import NamedTuple

from chalkfit.tables.spelling import header_key

_WORDS_BY_STATISTIC = {
    "mean": "mean means average averages avg ave av mittelwert mittel mw durchschnitt moyenne moy media média promedio "
    "gemiddelde medel medelvärde średnia среднее ø ⌀ x̄ 平均 平均值 平均値 평균",
    "overall": "overall all",
    "geometric mean": "geomean geometric",
    "median": "median mediana médiane",
    "sum": "total totals subtotal totale totaal sum summe somme suma soma gesamt итого сумма σ ∑ 合计 合計 总计",
    "sd": "sd std stdev stddev stdv stdevp dev deviation stabw standardabweichung écart desviación σ ± 标准差 標準偏差",
    "standard error": "se sem stderr err error standardfehler ±",
    "variance": "var variance varianz",
    "cv": "cv rsd vk variation",
    "min": "min minimum",
    "max": "max maximum",
    "range": "range",
    "count": "n count anzahl",
    "interval": "ci iqr percentile quartile confidence",
}
_STATISTICS: dict[str, list[str]] = {}
for _statistic, _words in _WORDS_BY_STATISTIC.items():
    for _word in _words.split():
        _STATISTICS.setdefault(_word, []).append(_statistic)


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Most of the words are also levels: total against free protein, SD rats, SEM against TEM. These are not.
_UNMISTAKABLE = _set_of(
    "mean means avg mittelwert durchschnitt moyenne promedio gemiddelde medelvärde średnia среднее x̄ "
    "平均 平均值 平均値 평균 geomean subtotal summe somme итого 合计 合計 总计 stdev stddev stdv stdevp deviation "
    "stabw standardabweichung 标准差 標準偏差 stderr standardfehler variance rsd iqr percentile"
)
# These also name control wells, samples and people, so only their values can show them to be summaries.
_ALSO_NAMES = _set_of("min max minimum maximum media std mw av all overall")
_FILLERS = _set_of(
    "of the and grand group arithmetic weighted trimmed robust standard st s p rel relative coefficient coeff lower "
    "upper value values type estándar"
)
_SETTINGS = _set_of(
    "temperature temp temperatur gain wavelength excitation emission bandwidth exposure flashes integration humidity "
    "pressure voltage date time duration operator user instrument serial software version protocol settings dilution "
    "mode method passage volume ph slope intercept r2 rsq lod loq threshold cutoff efficiency km vmax kd ic50 ec50"
)
_CONTROLS = _set_of(
    "blank blanks control controls ctrl ctl positive negative pos neg vehicle dmso water buffer pbs medium media ntc "
    "qc wt ko input igg mock sham untreated standard std calibrator reference background mutant treated"
)
_COLUMNS = _set_of(
    "sample samples well wells name id label strain genotype condition treatment group subject patient animal mouse "
    "replicate rep plate compound drug gene time dose conc concentration wavelength cycle nr no number"
)
_AXES = _set_of("time dose conc concentration wavelength temp temperature cycle")
_EXCLUSIONS = _set_of("excluded outlier outliers omitted rejected discarded")
# A longer text is a remark.
_LONGEST_LABEL = 60
_HAS_A_WORD = re.compile(r"[^\d\s.,eE+-]")


class Wording(NamedTuple):
    text: str
    statistics: tuple[str, ...]
    is_whole: bool  # whether the label says nothing else, unlike "Total RNA"
    is_unmistakable: bool
    may_be_a_name: bool


def summary_wording(text: str) -> Wording | None:
    if len(text) > _LONGEST_LABEL or not _HAS_A_WORD.search(text):
        return None
    words = _words_in(text)
    telling = [word for word in words if word in _STATISTICS]
    if not telling:
        return None
    statistics = tuple(dict.fromkeys(statistic for word in telling for statistic in _STATISTICS[word]))
    # A number belongs to "95% CI" and "Mean of 6", but makes a name of "SUM-149".
    takes_numbers = "%" in text or "of" in words
    is_whole = all(word in _STATISTICS or word in _FILLERS or (takes_numbers and word[0].isdigit()) for word in words)
    if not is_whole and statistics == ("count",):  # As in "n/a" and "N terminus".
        return None
    # "Std Dev", "S.D." and "%CV" are plain enough, though each of their bare words could be a level.
    is_plain = (
        len(set(telling) - {"all", "overall"}) > 1
        or text.count(".") > 1
        or "%" in text
        or not _UNMISTAKABLE.isdisjoint(telling)
    )
    return Wording(text, statistics, is_whole, is_whole and is_plain, _ALSO_NAMES.issuperset(telling))


def names_a_setting(text: str) -> bool:
    words = _words_in(text)
    return text.endswith((":", "=")) or (bool(words) and words[0] in _SETTINGS)


def names_a_control(text: str) -> bool:
    return not _CONTROLS.isdisjoint(_words_in(text))


def names_a_column(text: str) -> bool:
    """As "strain" does, and "strain 2" does not."""
    words = _words_in(text)
    return bool(words) and _COLUMNS.issuperset(words)


def names_an_axis(text: str) -> bool:
    """As "Time [s]" and "Cycle Nr." do, and "Dose 2" does not."""
    words = set(_words_in(text)) - {"nr", "no"}
    return len(words) == 1 and words <= _AXES


def names_an_exclusion(text: str) -> bool:
    return not _EXCLUSIONS.isdisjoint(_words_in(text))


def _words_in(text: str) -> list[str]:
    """Without what stands in brackets, such as a unit, and with "S.D." as one word."""
    outside_brackets = re.sub(r"\(.*?\)|\[.*?\]", " ", header_key(text))
    initials_joined = re.sub(r"\b([a-z])\. ?(?=[a-z]\b)", r"\1", outside_brackets)
    return re.findall(r"x̄|[^\W_]+|[⌀∑±]", initials_joined)
