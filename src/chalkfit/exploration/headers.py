"""What the words of a header suggest that its column is."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto


class Meaning(Enum):
    UNKNOWN = auto()
    # Quantities
    X = auto()
    TIME = auto()
    DOSE = auto()
    SETTING = auto()  # anything else that an experimenter varies
    Y = auto()
    MEASUREMENT = auto()
    SIZE = auto()  # measured, but as often x as y
    ERROR = auto()  # a standard deviation or a standard error
    OTHER_ERROR = auto()  # one that is not on that scale, such as a variance
    # Labels
    CONDITION = auto()
    OCCASION = auto()  # a day or a plate, which usually serves all conditions
    PERSON = auto()  # who often goes through several conditions
    ORGANISM = auto()  # or several that live together; these usually get one condition
    SPECIMEN = auto()  # a dish or a cell, which is usually measured on one occasion
    REPLICATE = auto()  # says only that a measurement was repeated
    ROW_NUMBER = auto()
    REMARK = auto()


VARIED = frozenset({Meaning.X, Meaning.TIME, Meaning.DOSE, Meaning.SETTING})
MEASURED = frozenset({Meaning.Y, Meaning.MEASUREMENT, Meaning.SIZE})
ERRORS = frozenset({Meaning.ERROR, Meaning.OTHER_ERROR})
INDIVIDUALS = frozenset({Meaning.PERSON, Meaning.ORGANISM, Meaning.SPECIMEN})
# Rows that share a level of such a column share some of their noise.
CLUSTERS = INDIVIDUALS | {Meaning.OCCASION, Meaning.REPLICATE}

# The words for clusters run from the outside in, as a day holds animals, and an animal its cells.
_VOCABULARY = {
    Meaning.X: "x",
    Meaning.TIME: "t time times timepoint elapsed second seconds sec minute minutes min hour hours hr hrs days weeks "
    "months year years age delay frame cycle cycles generation",
    Meaning.DOSE: "dose doses dosage conc concn concentration substrate ligand agonist titrant dilution amount",
    Meaning.SETTING: "temperature temp ph wavelength wavenumber frequency voltage distance position angle depth "
    "pressure field energy channel load",
    Meaning.Y: "y",
    Meaning.MEASUREMENT: "response signal rate velocity v od absorbance abs fluorescence luminescence rfu rlu "
    "intensity viability activity inhibition growth count counts value reading result score yield expression ratio "
    "fraction bound current mean average avg",
    Meaning.SIZE: "weight mass length size area volume height diameter",
    Meaning.ERROR: "sd se sem stdev stddev stderr err error sigma uncertainty unc deviation dev",
    Meaning.OTHER_ERROR: "cv rsd ci variance iqr",
    Meaning.CONDITION: "condition treatment treated trt group drug compound inhibitor genotype strain mutant variant "
    "construct species diet medium media state line type enzyme protein gene target antibody arm agent "
    "chemical substance antibiotic toxin peptide tissue buffer",
    Meaning.OCCASION: "site lab operator lot experiment expt exp batch week date day visit session block run plate gel "
    "blot chip trial",
    Meaning.PERSON: "subject subj patient participant volunteer donor person individual pair id",
    Meaning.ORGANISM: "plot pot tank cage litter dam animal mouse rat fish fly worm embryo pup chick plant tree",
    Meaning.SPECIMEN: "clone colony culture prep specimen flask dish tube well slide coverslip slice cell neuron",
    Meaning.REPLICATE: "biorep sample replicate replicates rep repl repeat techrep",
    Meaning.ROW_NUMBER: "rownames rowname row rowid index idx obs observation unnamed",
    Meaning.REMARK: "note notes comment comments remark remarks flag",
}
_MEANINGS = {word: meaning for meaning, words in _VOCABULARY.items() for word in words.split()}
# These can count along a curve, as well as name a batch of measurements.
_STEPS = frozenset({"day", "week", "session", "visit", "trial"})
# "Mouse ID" and "plate no" mean what "mouse" and "plate" do.
_NAMING = frozenset({"id", "no", "nr", "num", "number", "name", "code", "label"})
_KINDS_OF_REPLICATE = {"bio": "biorep", "biological": "biorep", "tech": "techrep", "technical": "techrep"}
# What follows one of these only qualifies what came before, as in "OD at 24 hours".
_PREPOSITIONS = frozenset({"of", "at", "in", "per", "to", "after", "from", "on"})
_CONTROLS = frozenset(
    {"control", "ctrl", "ctl", "wt", "wildtype", "vehicle", "dmso", "saline", "placebo", "untreated", "mock", "sham"}
)
_BEFORE = frozenset({"before", "pre", "baseline"})
_AFTER = frozenset({"after", "post", "followup"})
_TIME_UNIT = re.compile(r"[mμnp]?s|secs?|seconds|mins?|minutes|h|hrs?|hours?|d|days?|weeks?")
_DOSE_UNIT = re.compile(r"[mμunp]?M|[mμunp]?(g|mol)/([mμud]?[lL]|kg)")
_ABSORBANCE = re.compile(r"A ?[2-9]\d\d")  # at a wavelength, as A280
_BRACKETS = re.compile(r"(?<=\S)\s*[(\[]([^()\[\]]*)[)\]]\s*$")
# One word in brackets at the end, as in "time (s)" or "rate [µM/min]".
_UNIT = re.compile(r"\S\s*[(\[]([^\W\d_][\w./·^-]{0,11}|[%‰]|°\w?|1/\w{1,8})[)\]]\s*$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_ERROR_SIGNS = ("±", "+/-", "σ")
_ERROR_PREFIXES = ("d", "δ", "delta", "e", "s", "u")  # as in dx, or e_flux


@dataclass(frozen=True)
class HeaderClue:
    meaning: Meaning
    word: str = ""  # the one that gave the meaning
    subject: str = ""  # of an error: the `stem` of the column that it says it belongs to

    @property
    def may_be_a_change(self) -> bool:
        """Whether only a prefix makes it an error. ΔF is as often a result."""
        return self.meaning is Meaning.ERROR and self.word in _ERROR_PREFIXES

    @property
    def is_step(self) -> bool:
        return self.word in _STEPS

    @property
    def counts_steps(self) -> bool:
        """Whether it stands in for a time, which an instrument often gives as well."""
        return self.word in ("cycle", "cycles", "frame")


def read_header(header: str, stems: Collection[str] = ()) -> HeaderClue:
    """`stems` are those of the table's headers, without which dx would mean nothing."""
    name, unit = _split(header)
    words = _words(name)
    if error := _as_error(name, words, unit, stems):
        return error
    if not words:
        return HeaderClue(Meaning.ROW_NUMBER if name in ("", "#") else Meaning.UNKNOWN)
    if name.startswith("[") and name.endswith("]"):
        return HeaderClue(Meaning.DOSE)
    if words[0] == "t" and "°" in header:
        return HeaderClue(Meaning.SETTING, "temperature")
    if _ABSORBANCE.fullmatch(name):
        return HeaderClue(Meaning.MEASUREMENT, "absorbance")
    if len(words) == 1 and words[0] in _NAMING:
        return HeaderClue(Meaning.UNKNOWN) if words[0] in ("name", "label") else HeaderClue(Meaning.PERSON, "id")
    if _MEANINGS.get(words[-1]) is Meaning.REPLICATE and words[0] in _KINDS_OF_REPLICATE:
        return HeaderClue(Meaning.REPLICATE, _KINDS_OF_REPLICATE[words[0]])
    if len(words) > 1 and words[-1] in _NAMING:
        words = words[:-1]
    end = next((place for place, word in enumerate(words) if place and word in _PREPOSITIONS), len(words))
    # In English the last noun says what a thing is: a "litter size" is no litter, and a "drug dose" no drug.
    for place in reversed(range(end)):
        meaning = _MEANINGS.get(words[place], Meaning.UNKNOWN)
        is_quantity = meaning in VARIED or meaning in MEASURED
        is_label = meaning not in ERRORS and meaning is not Meaning.UNKNOWN and place == end - 1
        if is_quantity or (is_label and _meaning_of_unit(unit) is Meaning.UNKNOWN):
            return HeaderClue(meaning, words[place])
    # A unit may also stand without brackets, as in "inhibitor_uM".
    return HeaderClue(_meaning_of_unit(unit or re.split(r"[\s_]", name)[-1] if len(words) > 1 else unit))


def stem(header: str) -> str:
    """Its letters, without case or unit."""
    return "".join(words_in(header))


def words_in(header: str) -> list[str]:
    """In lower case, and without its unit."""
    return _words(_split(header)[0])


def unit_in(header: str) -> str:
    found = _UNIT.search(header)
    return found[1] if found else ""


def depth(noun: str) -> int:
    """Larger for a kind of cluster that usually lies inside others. An unknown kind comes just before replicates."""
    words = list(_MEANINGS)
    return 2 * words.index(noun) if noun else 2 * words.index("biorep") - 1


def is_control(label: str) -> bool:
    """Whether a condition's name says that the others are measured against it."""
    return not (_CONTROLS | _BEFORE).isdisjoint(_words(label)) or stem(label) in _CONTROLS


def is_before_and_after(labels: Iterable[str]) -> bool:
    words = {word for label in set(labels) for word in _words(label)}
    return bool(words & _BEFORE and words & _AFTER)


def _as_error(name: str, words: list[str], unit: str, stems: Collection[str]) -> HeaderClue | None:
    # A bracket can say so too, as in "rate (SD)".
    for word in [*words, unit.casefold()]:
        if (meaning := _MEANINGS.get(word)) in ERRORS or (word == "std" and word == words[-1]):
            subject = "".join(other for other in words if other not in (word, "std", "standard", "of", "in"))
            is_relative = "%" in name or bool({"rel", "relative"} & set(words))
            return HeaderClue(Meaning.OTHER_ERROR if is_relative else meaning or Meaning.ERROR, word, subject)
    own = "".join(words)
    if any(sign in name for sign in _ERROR_SIGNS):
        return HeaderClue(Meaning.ERROR, subject=own.replace("σ", ""))
    if own in _MEANINGS:
        return None
    error_words = _VOCABULARY[Meaning.ERROR].split()
    rests = [(prefix, own.removeprefix(prefix)) for prefix in (*error_words, *_ERROR_PREFIXES)]
    rests += [(suffix, own.removesuffix(suffix)) for suffix in error_words]
    found = (HeaderClue(Meaning.ERROR, affix, rest) for affix, rest in rests if rest and rest != own and rest in stems)
    return next(found, None)


def _meaning_of_unit(unit: str) -> Meaning:
    if _TIME_UNIT.fullmatch(unit):
        return Meaning.TIME
    return Meaning.DOSE if _DOSE_UNIT.fullmatch(unit) else Meaning.UNKNOWN


def _split(header: str) -> tuple[str, str]:
    """The name, and what stands in brackets after it."""
    text = unicodedata.normalize("NFKC", header).strip()
    found = _BRACKETS.search(text)
    return (text[: found.start()], found[1].strip()) if found else (text, "")


def _words(name: str) -> list[str]:
    if name.casefold() in _MEANINGS:  # "pH" is one word.
        return [name.casefold()]
    return [word.casefold() for word in _WORD.findall(name)]
