"""What exports call their fields, and how they spell ids, addresses and missing values.

Names are compared without case, spaces and punctuation.
"""

import re
from functools import lru_cache

from ..threads import Record

_REPLY = "answer|reply|response|comment"
_TOPIC = "thread|question|topic|discussion|conversation|submission|original(post|question)?|op|q"
_TEXT = "text|body|content|message|html|markdown"
_POST = "post|comment|message|tweet|status"
_PERSON = (
    "author|user|owner|poster|speaker|member|asker|answerer|commenter|replier|responder|creator|"
    "writer|sender|therapist|counsell?or|doctor|physician|expert|redditor"
)
_WHO = f"(owner)?({_PERSON})"
_WROTE = "posted|asked|answered|replied|responded|commented|written|authored|created|submitted|sent"
_WROTE += "|started|added|published|signed|provided"
# For each role, patterns from the likeliest down.
_NAMES = {
    "answer": rf"(answer|reply|response)({_TEXT})? comment({_TEXT})? "
    rf"(answers|replies|responses|comments)({_TEXT})? (?!is|has|in).*({_REPLY})({_TEXT})?",
    "title": rf"({_TOPIC}|post|link)(title|subject|heading) title|heading|headline questions? "
    r"subject (thread|topic|discussion)name .*(question|thread|document).*(title|subject)",
    "context": rf"context ({_TOPIC})({_TEXT}|selftext|details?|description) question "
    rf"(post)?selftext original(post)?|firstpost|openingpost post({_TEXT})",
    "text": rf"body cooked text|content|message raw|pagetext|msg|utterance post "
    rf"description|details (body|text|content|message|full)({_TEXT})",
    "thread": rf"threadid q(uestion)?id ({_TOPIC}|conv|root)(id|key|uuid) "
    r"(link|parentpost|parentthread)id|tid|uri|root",
    "parent": rf"parent({_POST})?(id)?|postparent (in)?(reply|response)to({_POST})?(id)?",
    "reply_id": rf"({_REPLY})id",
    "id": r"(message|msg|utterance|thing|tweet)?id pid",
    "post_id": "posts?id",
    "url": rf"({_TOPIC}|post)(url|link|permalink) permalink url link",
    "kind": r"(post|record|row|item|entry|content|doc|message)?(types?|kind)(id)? role "
    r"is(first|opening|original|initial|root)(post|message)?|is(question|submission|reply|comment)",
    "number": r"(post|message)(number|num|no|nr|index|position|order) position|floor|sequence|turn",
    "replies": r"answercount postscount (num(ber)?(of)?|total|n)?(comments|replies|answers)(count)?"
    r" (comment|reply|comms)(count|num)",
    "date": rf"({_REPLY}|post)?(date(time|posted)?|time(stamp)?|created?(at|utc)?|creationdate)",
    "author": rf"(?!display).*{_WHO}(user)?names?|.*(login|handle|nick(name)?) .*{_WHO}(id|hash) "
    rf".*{_WHO}|.*({_WROTE})by|by|from|op .*{_WHO}(displayname|info|url)"
    r"|(display|full|screen)?(user)?name .*email",
}
_PATTERNS = {role: list(map(re.compile, names.split())) for role, names in _NAMES.items()}
TEXTS = ("answer", "context", "text")
REPLY_SIDE = re.compile(rf"{_REPLY}|replie|respond|therapist|counsel|doctor|physician|expert")
ASKING_SIDE = re.compile(rf"({_TOPIC}|link|asker|asked|post(?!er|ed))")
_IDENTITY = "(user|display|full|screen)?names?|id|url|link|hash|info|handle|bio|location|flair.*"
_PERSONAL = re.compile(
    rf"(.*({_PERSON}|editor|profile)s?({_IDENTITY})*|op(name)?|from|handle|login"
    r"|(first|last|sur|full|real|display|screen|nick|patient|participant|person|contact|reply)?names?"
    r"|nick|.*(e?mail(address)?|(phone|mobile)(number|no)?|avatar.*|signature|ipaddress|erip)|ip)"
    r"\d*"
)
# "flagged_by" holds a person, whatever the verb, unless the verb or the value rules that out.
_DONE_BY = re.compile(r"(?:^|[\W_]|[a-z](?=B)|(?i:ed))(?i:by[\W_]?(?:id|name)?\d*)$")
_DONE_BY_THINGS = re.compile(
    r".*(caused|triggered|worsened|aggravated|relieved|eased|improved|accompanied|preceded|sorted"
    r"|grouped|ranked|filtered)by\d*"
)
_NO_ONE = re.compile(
    r"(?i)(language )?models?|llm|machine|human|hand|rules?|moderators?|true|false"
)
_NO_VALUE = re.compile(r"nan|NaN|NA|N/A|n/a|null|NULL|None|\\N")
# An inner object that only groups a post's fields.
_GROUPING = re.compile(rf"^_?(({_TOPIC}|post)_?)?(meta(data)?|data|attributes)\.")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(_GROUPING, "", name[:200].casefold()))


def _unjoined(name: str) -> str:
    """Without the mark that pandas and R add to a name that two joined tables share."""
    return re.sub(r"[._][xy]$", "", name)


@lru_cache(maxsize=65536)
def rank(name: str, role: str) -> int | None:
    """How usual the name is for a role or pattern: 0 is the most usual, and None not at all."""
    patterns = _PATTERNS.get(role) or [re.compile(role)]
    own = key(_unjoined(name))
    return next((n for n, known in enumerate(patterns) if known.fullmatch(own)), None)


def is_named(name: str, *roles: str) -> bool:
    """Whether the name suits one of the roles or, with none given, any role."""
    return len(name) < 80 and any(rank(name, role) is not None for role in roles or _PATTERNS)


def is_personal(name: str, value: object = None) -> bool:
    """Whether the name says that a field, or an object that it is part of, identifies someone."""
    if _DONE_BY.search(name) and isinstance(value, str | bool) and _NO_ONE.fullmatch(str(value)):
        name = name.rpartition(".")[0]
    return _names_a_person(name)


@lru_cache(maxsize=4096)
def _names_a_person(name: str) -> bool:
    parts = [_unjoined(name), *name.split(".")[:-1]]
    return not key(parts[0]).startswith(("is", "num", "has")) and any(
        _PERSONAL.fullmatch(key(part))
        or (_DONE_BY.search(part) and not _DONE_BY_THINGS.fullmatch(key(part)))
        for part in parts
    )


def value_of(fields: Record, name: str | None) -> str:
    """Empty for a missing value, however the export spells that."""
    value = fields.get(name, "") if name else ""
    text = "" if isinstance(value, list) else str(value).strip()
    return "" if len(text) < 5 and _NO_VALUE.fullmatch(text) else text


def id_of(fields: Record, name: str | None) -> str:
    """pandas writes 12 as 12.0 in a column that has gaps, and Reddit puts a type before an id."""
    text = value_of(fields, name)
    return text and re.sub(r"^t[13]_|(?<=\d)\.0$", "", text)


def page_of(url: str) -> str:
    """The address of a thread, whichever of its pages or posts `url` leads to."""
    if "/" not in url or " " in url:
        return url
    if reddit := re.search(r"/r/\w+/comments/(\w+)", url):
        return reddit[1]
    url = re.sub(r"(/t/[^/]+/\d+)/\d+|#.*|[?&](page|start)=\d+|/page-?/?\d+/?$", r"\1", url)
    return url.rstrip("/")
