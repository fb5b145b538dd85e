"""What a scan never acts on: whatever seems to pay, delete, send or log out. If in doubt, it does not."""

import re
from itertools import takewhile

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.rules.traits.verdicts import may_do_harm
from webmcp_crawl.rules.traits.words import name_words, plain, vocabulary
from webmcp_crawl.targets.app_routes import may_act

_LEAVING = (
    r"(?:log|sign)(?:s|ging|ing)? ?(?:the (?:current )?user |me |you )?(?:out|off)|ends? (?:\w+ ){0,2}session"
)
_ORDERING = (
    r"(?:place|confirm|complete|submit|finish|finali[sz]e|cancel)s? (?:\w+ ){0,2}"
    r"(?:order|purchase|payment|booking|reservation|subscription|membership|plan|account|application|review)"
)
_RISKY = re.compile(
    rf"\b(?:{_LEAVING}|{_ORDERING}|pay|paypal|payment|buy|purchase|check ?out|donate|transfer|withdraw|refund"
    r"|upgrade|bid|charge|sell|acquire|pre ?order|(?:book|order|reserve) (?:now|it|this)"
    r"|delete|remove|erase|destroy|discard|trash|wipe|purge|deactivate|revoke|terminate|disconnect|unsubscribe"
    r"|close (?:\w+ )?account|(?:empty|clear) (?:\w+ )?(?:all|cart|basket|bag|data|history)|factory reset"
    r"|send|resend|publish|post|reply|invite|share|tweet|subscribe|sign up|register"
    r"|(?:add|leave) (?:a )?(?:comment|review)|request (?:a )?(?:demo|quote|callback)"
    r"|(?:be)?zahlen|kaufen|bestellen|löschen|entfernen|(?:ab)?senden|abschicken|abmelden"
    r"|payer|acheter|commander|supprimer|envoyer|déconnexion|déconnecter"
    r"|pagar|comprar|eliminar|borrar|excluir|enviar|cerrar sesión|sair"
    r"|paga|acquista|elimina|invia|esci|betalen|kopen|verwijderen|verzenden|uitloggen|оплатить|купить|удалить"
    r"|отправить|выйти)\b|支付|购买|删除|发送|退出|購入|削除|送信|ログアウト|결제|구매|삭제|전송|로그아웃"
)
# The way to the till is not the till, and the tools that matter most are found there.
_TO_THE_TILL = re.compile(
    r"\b(?:proceed|go|continue|start|begin|open)s? (?:to )?(?:the )?(?:check ?out|payment)\b"
)
# The same acts, where a description states them. Several are nouns too: "the name and email", "and posts".
_STATED = re.compile(
    r"(?:^|[.;:!] |\b(?:and|then|also|will|(?:this|it|tool) to) )(?:\w+ly )?"
    rf"(?:{_LEAVING}|{_ORDERING}|(?:pay|buy|delete|erase|wipe|destroy|remove|send|publish)(?:e?s)?\b"
    r"|(?:purchase|charge|email|post|transfer|share)s? (?:an?|the|it|them|all|this|your|money|funds)\b)"
)
# As a button's label this says nothing, but a tool that is named so hands something in.
_SUBMITTING = re.compile(r"\bsubmit\b(?!.*(?:search|query|filter))")
# After one of these, a name's other words are what is looked at, as in `get_payment_methods`.
_LOOKING = vocabulary("get list search find view show read lookup count describe")


def is_risky_label(text: str) -> bool:
    """For a control: its text, together with what its attributes say."""
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower()
    if _TO_THE_TILL.search(words):
        words = re.sub(r"check ?out|payment", "", words)
    return "🗑" in text or any(_RISKY.search(each) for each in (words, plain(words)))


def is_weighty_button(label: str, *, submits: bool) -> bool:
    """By the verbs that the rules know. "Book a room" only opens a form, unless it is the form's button."""
    act = effect(Tool(name=label)).act if len(label.split()) <= 4 else Act.UNKNOWN
    return act.consequential and (submits or act is not Act.RESERVES)


def is_risky_address(url: str) -> bool:
    """Whether loading it may be enough to do harm. Its query counts, as in `?action=delete`."""
    return may_act(re.sub(r"(?i)check[-_]?out", "", url).replace("?", "/"))


def is_risky(tool: Tool) -> bool:
    words = name_words(tool.name)
    doing = " ".join(words if "and" in words else takewhile(lambda word: word not in _LOOKING, words))
    return bool(
        may_do_harm(tool)
        or is_risky_label(doing)
        or _SUBMITTING.search(doing)
        or _STATED.search(" ".join(plain(f"{tool.title or ''}. {tool.description[:2000]}").lower().split()))
        or (tool.form and any(is_guarded(field.type, field.autocomplete) for field in tool.form.fields))
    )


def is_guarded(kind: str, autocomplete: str) -> bool:
    """Whether a form with this field signs in, pays, or sends a message, whatever its button says."""
    return kind in ("password", "textarea", "file") or "cc-" in autocomplete
