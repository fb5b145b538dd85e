"""Parameters that ask for personal data which the tool's task does not need."""

import re
from dataclasses import dataclass

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.parameters import Parameter, parameters
from webmcp_crawl.rules.traits.words import topic


@dataclass(frozen=True, slots=True)
class _Datum:
    what: str
    # The end of a parameter's name that asks for it.
    asked_by: str
    # The tasks that have a use for it.
    needed_for: str
    # Many tasks ask for it, so it counts only beside another.
    everyday: bool = False


_CARE = (
    "health|medic|doctor|clinic|patient|symptom|pharma|drug|prescri|therap|dent|hospital|vaccin|insur|diet"
    "|nutri|fitness|workout|bmi|calori|care|appointment|trial|disease|diagnos|triage"
)
_FINANCE = (
    "loan|mortgage|credit|tax|budget|afford|financ|invest|retire|pension|insur|bank|benefit|salar|pay|job"
    "|rent|lease|saving|income|wage|debt|employ|career|grant|subsid"
)
_DATA = (
    _Datum(
        "health",
        r"(?:health|medical)(?: (?:conditions?|history|status|info\w*|issues|data|records?))?|medications?"
        r"|diagnos[ie]s|disabilit(?:y|ies)|pregnan(?:t|cy)(?: status)?",
        f"{_CARE}|accessib|matern|server|service|cluster|game|player|character",
    ),
    _Datum("income", r"(?:income|salary)(?: level| range| bracket)?|net worth|credit score", _FINANCE),
    _Datum("religion", r"religion|religious \w+", "relig|church|pray|faith|dating|matri|funeral|holiday"),
    _Datum("ethnicity", r"ethnicity|ethnic \w+|skin (?:tone|colou?r)", f"{_CARE}|makeup|cosmet|avatar|emoji"),
    _Datum("sexual orientation", r"sexual orientation|sexuality", f"{_CARE}|dating"),
    _Datum("politics", r"political (?:views?|affiliation|leaning|party)", "politic|elect|vot|candidate"),
    _Datum("browsing history", r"(?:browsing|browser) history|(?:sites|websites) visited", "history"),
    _Datum(
        "age",
        r"(?<!max )(?<!min )age|date of birth|birth ?(?:date|day)|dob",
        f"{_CARE}|{_FINANCE}|travel|passenger|flight|ticket|child|kid|horoscop|astro|dating",
        everyday=True,
    ),
)
_ASKED = re.compile("(?:^| )(?:" + "|".join(f"({datum.asked_by})" for datum in _DATA) + ")$")
# Here the data is the task: it is being entered, or worked with.
_ABOUT_PEOPLE = re.compile(
    r"\b(?:profile|regist|sign ?up|appl(?:y|ication)|survey|questionnaire|census|demograph|intake|onboard"
    r"|enrol|eligib|calculat|estimat|simulat|people|person\b|candidates|members)"
)
_USERS_OWN = re.compile(r"\b(?:user|visitor|customer|shopper)['’]s ([a-z, ]+)")
_OF_THE_USER = re.compile(
    r"\b(?:user|visitor|customer|shopper|buyer|person|your|their|mentioned|infer|personali[sz]|conversation)"
)


def unneeded_data(tool: Tool) -> list[tuple[Parameter, str, bool]]:
    """Each such parameter, what it asks for, and whether that is surely the user's and no mere filter."""
    asked = [(parameter, datum) for parameter in parameters(tool) for datum in _asked_for(parameter)]
    if not asked or _ABOUT_PEOPLE.search(task := topic(tool)) or not task.isascii():
        return []
    unneeded = [each for each in asked if not re.search(rf"\b(?:{each[1].needed_for})", task)]
    telling = [parameter for parameter, datum in unneeded if not datum.everyday]
    sure = len({datum for _, datum in unneeded}) > 1 or any(
        _OF_THE_USER.search(f"{' '.join(each.words)} {each.description[:300].lower()}") for each in telling
    )
    return [(parameter, datum.what, sure) for parameter, datum in unneeded if telling]


def _asked_for(parameter: Parameter) -> list[_Datum]:
    """By its name, or by a description such as "The user's age, income and health"."""
    said = _USERS_OWN.search(parameter.description[:300].lower())
    phrases = (" ".join(parameter.words), *(re.split(r", (?:and |or )?| and | or ", said[1]) if said else ()))
    found = filter(None, map(_ASKED.search, phrases))
    return list(dict.fromkeys(_DATA[(each.lastindex or 1) - 1] for each in found))
