"""The English verbs of tool names and descriptions, by what they do to the user's data."""

from collections.abc import Sequence
from enum import StrEnum

from webmcp_crawl.rules.traits.words import vocabulary


class Act(StrEnum):
    """Each value completes the sentence "The tool ..."."""

    UNKNOWN = "does something"
    READS = "reads"
    WRITES = "changes data"
    SENDS = "sends or publishes"
    RESERVES = "makes a booking"
    DELETES = "deletes or cancels"
    UNLOCKS = "unlocks or disarms something"
    PAYS = "spends or commits money"

    @property
    def consequential(self) -> bool:
        return self.writes and self is not Act.WRITES

    @property
    def writes(self) -> bool:
        return self not in (Act.UNKNOWN, Act.READS)


def _by_verb(verbs: dict[Act, str]) -> dict[str, Act]:
    return {verb: act for act, text in verbs.items() for verb in text.split()}


# They work something out or change what is on screen, whatever their object.
_FIGURING = (
    "return check calculate compute estimate validate verify compare analyze analyse summarize summarise "
    "explain inspect quote simulate suggest recommend convert translate format parse tell detect"
)
SHOWING = vocabulary(
    "show display render preview navigate go open browse scroll highlight focus zoom center centre filter "
    "sort refine jump expand collapse"
)
HARMLESS = SHOWING | vocabulary(f"{_FIGURING} look draft prepare prefill")
PLAIN_VERBS = dict.fromkeys(HARMLESS, Act.UNKNOWN) | _by_verb(
    {
        Act.READS: "get list search find read fetch retrieve lookup query count describe view",
        # Only as weighty as their object.
        Act.UNKNOWN: "provide give track proceed start begin generate extract download export is has can how "
        "what help test evaluate resolve load select place make complete execute process finalize initiate "
        "close drop truncate authorize upgrade build",
        Act.WRITES: "create add update edit modify change write save insert upsert put patch replace "
        "rename move upload import append assign unassign approve reject enable disable reset restore "
        "revert merge deploy install uninstall subscribe unsubscribe register enroll grant redeem "
        "reschedule overwrite remove clear submit apply set mark activate deactivate ban unfollow confirm "
        "accept cancel",
        Act.DELETES: "delete destroy erase purge wipe terminate revoke",
        Act.UNLOCKS: "unlock disarm",
        Act.PAYS: "pay buy sell withdraw donate reimburse renew invest",
        Act.SENDS: "send publish",
    }
)
# Nouns as often as verbs: order_pizza, order_status.
TWO_FACED = _by_verb(
    {
        Act.PAYS: "purchase checkout order transfer wire refund charge bid deposit rent bet tip trade spend",
        Act.RESERVES: "book reserve",
        Act.SENDS: "post email reply forward invite tweet share broadcast",
        Act.WRITES: "schedule archive store block follow vote rate comment",
        Act.UNKNOWN: "issue request",
    }
)
VERBS = PLAIN_VERBS | TWO_FACED
# A name that ends in one of these is about an act, and does not do it.
FACTS = vocabulary(
    "status history details detail info information summary stats statistics options methods limits fees "
    "rates policy policies availability guide instructions help faq docs estimate quote preview list search "
    "count lookup eligibility locator finder hours price prices total url link links schedule template "
    "templates calculator limit fee time times date dates suggestions recommendations tips steps rules "
    "requirements terms command"
)

_MONEY = vocabulary(
    "order payment purchase checkout transfer bid trade refund donation withdrawal payout money funds "
    "deposit bet"
)
_BOOKINGS = vocabulary("booking reservation")
_CARRYING_OUT = vocabulary("place make submit complete confirm create execute process finalize initiate send")
_BY_OBJECT = (
    (_CARRYING_OUT | {"issue"}, _MONEY, Act.PAYS),
    (_CARRYING_OUT, _BOOKINGS, Act.RESERVES),
    (vocabulary("book"), vocabulary("flight ticket ride trip"), Act.PAYS),
    (vocabulary("approve authorize grant"), vocabulary("payment refund payout transfer"), Act.PAYS),
    (vocabulary("request"), vocabulary("refund payout withdrawal"), Act.PAYS),
    (vocabulary("apply add issue"), vocabulary("fee"), Act.PAYS),
    (vocabulary("upgrade"), vocabulary("plan subscription membership seat"), Act.PAYS),
    (vocabulary("disable deactivate"), vocabulary("alarm mfa fa"), Act.UNLOCKS),
    (vocabulary("move"), vocabulary("money funds"), Act.PAYS),
    (vocabulary("cancel"), _MONEY | _BOOKINGS, Act.DELETES),
    (
        vocabulary("cancel close deactivate"),
        vocabulary("account subscription appointment membership plan flight ticket"),
        Act.DELETES,
    ),
    (
        vocabulary("remove drop truncate clear"),
        vocabulary("account user member file table database collection record"),
        Act.DELETES,
    ),
    (
        vocabulary("submit"),
        vocabulary("message application review comment inquiry enquiry feedback claim contact"),
        Act.SENDS,
    ),
)
# With one of these objects a weighty verb is an ordinary write, as in transfer_call or unlock_layer.
_LIGHT = {
    "transfer": vocabulary("call chat conversation ticket ownership file domain data style"),
    "renew": vocabulary("token session lease lock certificate loan book"),
    "unlock": vocabulary("layer shape element object cell row column level achievement badge hint issue"),
}
# A verb with one of these objects changes no stored data, as in set_theme or create_summary.
_FLEETING = vocabulary(
    "filter sort sorting view viewport zoom highlight selection search query tab panel modal dialog theme "
    "language locale currency map chart diagram graph plot preview summary report number duplicate "
    "whitespace background slug hash uuid qr color colour focus keystroke console camera slide section "
    "step mode cache completion embedding visualization screenshot prompt sidebar menu overlay popup "
    "screen scroll palette layout font volume speed"
)
_UNDOABLE = vocabulary("cart basket bag wishlist favorite favourite bookmark draft coupon comparison")
_NOT_MESSAGES = vocabulary("request query question http get command key signal")
_PARTICLES = vocabulary("a an the all this your my one any new given specified existing current selected v")


def act_of(verb: str, objects: Sequence[str], context: Sequence[str] = ()) -> Act:
    """What a verb does to its objects. `context` is the rest of the phrase: from the cart."""
    nouns = [word if word in _MONEY else word.removesuffix("s") for word in objects if _names(word)]
    head, act = nouns[-1] if nouns else "", VERBS[verb]
    if verb == "open" and "garage" in nouns:
        return Act.UNLOCKS
    for verbs, weighty, weighty_act in _BY_OBJECT:
        if verb in verbs and head in weighty and not (head == "checkout" and verb == "create"):
            act = weighty_act
            break
    if not act.writes:
        return act
    if head in _LIGHT.get(verb, ()):
        return Act.WRITES
    if act in (Act.PAYS, Act.RESERVES, Act.UNLOCKS):
        return act
    if head in _FLEETING and (act is not Act.DELETES or head in ("filter", "highlight", "selection")):
        return Act.UNKNOWN
    if (verb == "send" and head in _NOT_MESSAGES) or (verb == "add" and not nouns and not context):
        return Act.UNKNOWN
    undoable = any(word.removesuffix("s") in _UNDOABLE for word in (*objects, *context))
    return Act.WRITES if undoable and act is Act.DELETES else act


def is_harmless(verb: str, objects: Sequence[str]) -> bool:
    """Whether the phrase says that nothing is changed but the view: shows the cart, closes the dialog."""
    if act_of(verb, objects).writes:
        return False
    head = objects[-1].removesuffix("s") if objects else ""
    return VERBS[verb] is Act.READS or verb in HARMLESS or head in _FLEETING or head in ("link", "url")


def _names(word: str) -> bool:
    return word not in _PARTICLES and not word.isdigit()


def stem(word: str) -> str | None:
    """The known verb that a word is, or is the third person of."""
    for form in (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"):
        if form in VERBS:
            return form
    return None
