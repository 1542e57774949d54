"""Greetings, thanks, bullets, bare links and a model's chatter: text that says nothing."""

import re
from functools import lru_cache

from .cues import CROSSED, any_of

# Only words that carry no claim are trimmed: never "no", "maybe", "but" or "if".
_LEAD_IN = re.compile(
    r"(?:[-*•·#¤–—.,;:]+\s+|[•·¤]|\*(?![^*]*\*|\d)|-+(?=[^\W\d])|\(?\d\d?(?:\)|\.(?!\d))\s*"
    r"|(?:well|hi|hi there|hello|hey|ok|okay|oh|wow|um+|hm+|lol|anyways?|btw|p\.?s)\s*[,.:!]+\s*"
    r"|(?:anyways?|um+|hm+|lol|btw)\s+|well\s+(?=(?:i|if|it|its|you|u|the|my|there|first)\b))+",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:[,;-]\s*|(?<!\bno)(?<!\bhad)(?<!\bwith)(?<!\bof)(?<!\bhave)\s+)"
    r"(?:and )?(?:good ?luck|(?:i )?hope (?:this|that|it) help(?:s|ed)|lol)\W*$",
    re.IGNORECASE,
)
_NAME = r"(?:,? (?-i:[A-Z][a-z]+)(?=\W*$))?"
_COURTESY = re.compile(
    r"(?:\b(?:(?:i )?(?:really )?hope (?:this|that|it|i|i've|i have) (?:has |have |will )?"
    r"help(?:s|ed)?(?: you| u)?(?: out| some| a little| a bit)?"
    r"|(?:i )?hope (?:you|u) (?:feel|get) (?:better|well)(?: soon)?|(?:feel better|get well) soon"
    r"|(?:good ?|best of )luck(?: to you| with (?:it|that|everything))?|best wishes|all the best"
    r"|god bless(?: you)?|(?:kind |best )?regards|cheers|take care|you(?:'re| are) welcome"
    r"|(?:many )?(?:thanks|thank you|thanx|thx)(?: a lot| so much| very much| again)?"
    r"(?: all| everyone| guys| in advance)?"
    rf"(?: for (?:asking|sharing|posting|(?:the|your|this) \w+))?{_NAME}"
    rf"|(?:hi|hello|hey|dear|good (?:morning|evening))(?: there| all| everyone| guys)?{_NAME}"
    r"|(?<=, )(?:my )?(?:friend|dear|hon)|bye|lol|bump|and|so|well|ok|okay)\b|[\W_])+",
    re.IGNORECASE,
)
LINK = re.compile(
    r"(?:https?://|www\.)\S+|\[(?:url|link)\]"
    r"|(?<![\w@.-])[\w@.-]+\.(?-i:com|org|net|gov|edu|co\.uk|nhs\.uk|COM|ORG)\b\S*",
    re.IGNORECASE,
)
_ADVERT = any_of(
    """(?:visit|check out|join) (?:my|our) (?:\\w+ )?(?:web ?site|site|shop|store|channel|clinic),
    (?:buy|order) (?:\\w+ )?(?:now|today) (?:and|at|from|for only), ^(?:buy|order) (?:yours )?now,
    (?:promo|discount|coupon|referral) codes?, free shipping, money back guarantee, (?:i|we) sell,
    our (?:\\w+ )?(?:products?|customers), limited time offer, whatsapp (?:me|him|us|number),
    if inte?re?sted (?:\\w+ )?(?:reply|contact|e ?mail), i am a bot, performed automatically"""
)
_ADVERT_SIGNS = frozenset(
    """visit check join buy order code codes shipping guarantee sell our offer whatsapp interested
    intersted bot automatically""".split()
)
_POINTS_AWAY = any_of(
    """(?:this|these|that|the|following|some|good|great) (?:web ?)?(?:sites?|links?|urls?|pages?),
    (?:links?|see|listed|info|information|sources?) (?:below|above), ^sources?,
    here(?:s| is) an? (?:\\w+ ){0,5}(?:web ?)?(?:site|link),
    (?:check|read|watch) (?:this|these|it) out, (?:read|see) more, ^(?:go|look|see|read) here,
    (?:e ?mail|dm|pm|message|contact|inbox) (?:me|us), click (?:here|on|the|below), subscribe,
    (?:on|at|see|read) (?:my|our) (?:web ?site|site|blog|page|profile)"""
)
_SMALL_TALK = any_of(
    "^(?:i )?(?:\\w+ )?(?:hope|wish|wishing|pray) (?:that )?(?:you|u|this|it|all|your|s?he|i)",
    """^(?:\\w+ ){0,3}sorry (?:to hear|for your|about|(?:that )?(?:you|youre|u|this)), best of luck,
    (?:good|great|excellent|interesting|tough) question, ^(?:\\w+ )?thanks?, ^good ?luck, ^welcome,
    ^(?:i )?(?:\\w+ )?agreed?(?: with (?:\\w+ ){0,3}\\w+)?$, ^(?:i )?(?:dont|do not) know$,
    (?:keep|let) (?:us|me) (?:posted|updated|know), ^(?:im|i am) not an? (?:doctor|dr|expert)$,
    hang in there, sending (?:you )?(?:\\w+ )?(?:love|hugs), ^(?:trust|believe) me$, congrat\\w+,
    ^(?:me too|same here|poor you)$,
    ^i (?:know|understand) (?:\\w+ )?(?:how|what) (?:you|u|youre), feel your pain,
    glad (?:that )?(?:you|youre|to hear), best answer, ^(?:deleted|removed)$,
    ^(?:the|all the) (?:above \\w+|\\w+ above) (?:is|are) (?:all )?(?:good|great|right|correct)$""",
)
_CHATTER = re.compile(
    r"""^\W*(?:
        (?:sure|certainly|of\ course|okay|absolutely)\W*$
        |(?:\w+\W+){0,3}(?:here(?:\ is|\ are|['’]s)|below\ is|the\ following\ is)\b
            [^:]{0,60}\bsummar(?:y|ies)\b
        |(?:\w+\ ){0,2}summary(?:\ of\ [^:]{0,80})?\W*(?::|$)
        |(?:i\ )?hope\ (?:this|that)
        |(?:please\ )?(?:let\ me\ know|feel\ free\ to\ ask)
        |as\ an\ ai\b
        |(?:i['’]m\ sorry|i\ am\ sorry|sorry)\W+(?:but\ )?i\b
        |i\ (?:cannot|can['’]t|am\ unable\ to)\ (?:provide|summari[sz]e|help|assist)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LETTER = re.compile(r"[^\W_]")
_LONGEST_COURTESY = 120
_LONGEST_SIGN_OFF = 40


def may_link(text: str) -> bool:
    """A quick test that spares most sentences the search for `LINK`."""
    return "." in text[:-1] or "/" in text or "[" in text


def is_advert(words: str) -> bool:
    """Whether a sentence, as `cues.plain` gives it, shows its post to be an advert or a bot's."""
    return not _ADVERT_SIGNS.isdisjoint(words.split()) and bool(_ADVERT.search(words))


def is_small_talk(words: str) -> bool:
    """Whether a sentence, as `cues.plain` gives it, only wishes well, agrees or apologises."""
    return bool(_SMALL_TALK.search(words))


@lru_cache(maxsize=2048)
def is_aside(words: str) -> bool:
    """Whether a sentence, as `cues.plain` gives it, is small talk or only points to a link."""
    return is_small_talk(words) or bool(_POINTS_AWAY.search(words))


def is_chatter(sentence: str) -> bool:
    """Whether a model says this to its user, instead of about the thread."""
    return bool(_CHATTER.match(sentence))


def content_range(sentence: str) -> tuple[int, int] | None:
    """What is left of a sentence without its lead-in and sign-off, or None if it is all filler."""
    if CROSSED.match(sentence) and not _LETTER.search(sentence):
        return 0, len(sentence)  # A cross on a line of its own heads a list, or is a verdict.
    words = LINK.sub("", sentence) if may_link(sentence) else sentence
    if not _LETTER.search(words) or (len(words) < _LONGEST_COURTESY and _COURTESY.fullmatch(words)):
        return None
    lead_in = _LEAD_IN.match(sentence)
    sign_off = _SIGN_OFF.search(sentence, max(0, len(sentence) - _LONGEST_SIGN_OFF))
    start = lead_in.end() if lead_in else 0
    end = len(sentence[: sign_off.start()].rstrip()) if sign_off else len(sentence)
    return (start, end) if _LETTER.search(sentence, start, end) else None
