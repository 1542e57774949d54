"""What a sentence's words show about its ties to the sentences around it.

Each cue is matched against `plain(sentence)`: lower-case words without marks or apostrophes.
"""

import re

from .words import FUNCTION_WORDS, NEGATIONS

_WORD = re.compile(r"[^\W_]+|(?<!\S)/[sj]\b|[❌✗✘✖🚫⛔👎]")
_CLAUSE = re.compile(r"[,;:()]|\.\.|\s[-–—]+\s|\b(?:but|so|because|although|though)\b")


def plain(text: str) -> str:
    """The words that cues are matched against, with one space between them."""
    return " ".join(_WORD.findall(text.lower().replace("'", "").replace("’", "")))


def clauses(text: str) -> list[str]:
    """A sentence's parts, each as `plain` gives it."""
    return [plain(part) for part in _CLAUSE.split(text.lower())]


def any_of(*lists: str) -> re.Pattern[str]:
    """Matches any of the comma-separated phrases, as whole words. A phrase may be a pattern."""
    # A line may break after a comma, at a space or before a bar.
    phrases = " ".join(re.sub(r"\n *\|", "|", ", ".join(lists)).split()).split(", ")
    return re.compile(rf"(?<!\S)(?:{'|'.join(phrases)})(?!\S)")


_NEGATIONS = ", ".join(sorted(word for word in NEGATIONS if "'" not in word))
_FALSE = """myths?, false, untrue, (?:not|isnt|arent) (?:true|so|correct|right), wrong, incorrect,
    nonsense, rubbish, garbage, bs, bull(?:shit)?, baloney, hogwash, bunk, quack\\w*, scams?, hoax,
    snake oil, (?:old )?wives tales?, folklore, debunked, disproven, outdated, out of date, lies,
    a lie, misinformation, misconceptions?, fiction, mistakes?, errors, blunders?, regret\\w*,
    (?:bad|terrible|awful|horrible|worst|stupid|dumb|dangerous|poor|useless|crazy|harmful)
    (?:\\w+ )?(?:ideas?|advice|tips?|moves?|things?|suggestions?|plan|remed\\w+|ways?|decision),
    (?:dont|do not|never|shouldnt|should not) (?:\\w+ )?(?:listen|believe|follow|copy|fall for),
    (?:dont|do not|never|not to|shouldnt|should not) (?:\\w+ )?(?:do|try)(?: any of| either of)?
    (?:this|that|it|these|those|them|the following|the above|what|as), never again, ignore,
    disregard"""
_UNSAFE = """unsafe, dangerous, deadly, fatal, lethal, toxic, kill\\w*, poison\\w*, harmful,
    (?:not|isnt|arent|never) (?:\\w+ )?(?:safe|recommended|advised), none of, neither"""
_HARM = """avoid\\w*, stay away, steer clear, stop\\w*, quit, skip, beware, careful, caution,
    warn\\w*, bad, badly, worse\\w*, worst, terrible, awful, horrible, useless, pointless, waste,
    fail\\w*, backfired, harm\\w*, damag\\w*, risk\\w*, addict\\w*, overdos\\w*, side effects?,
    ended up, landed, hospital\\w*, icu, intensive care, died, ruin\\w*, wreck\\w*, destroy\\w*,
    too much, banned"""
_WHO = """adults?, grown ups?, child\\w*, kids?, bab(?:y|ies), infants?, toddlers?, newborns?,
    teen\\w*, elderly, seniors?, pregnan\\w+, breastfeeding, diabetics?, dogs?, cats?, horses?,
    (?:over|under|above|below|older than|younger than|aged?|at least) (?:the age of )?(?:\\d+|one
    |two|three|five|six|ten|twelve|\\w+teen|\\w+ty)"""
_VERBS = """take|give|try|use|drink|eat|put|apply|rub|get|go|see|call|ask|keep|make|let|stop|avoid
    |start|add|mix|wrap|soak|wait|leave|buy|have|do|dont|never|always|check|stay|cut|skip|double
    |pop|pour|swallow|chew|crush|inject|increase|lower|reduce|switch|wear|hold|lie|sleep|rest|ice
    |run|walk|wash|clean|cover|remove|pull|squeeze|feed|offer|talk|tell|find|consider|visit|gargle
    |rinse|repeat|continue|combine|place|spray|dab|fast|induce|starve|quit|lose""".replace(
    "\n    ", ""
)

DISCREDITS = any_of(_FALSE)
CONDEMNS = any_of(_FALSE, _UNSAFE)
WARNS = any_of(_NEGATIONS, _FALSE, _UNSAFE, _HARM, "[❌✗✘✖🚫⛔👎]")
LIMITS = any_of(_WHO, "only, unless, except, max, maximum, at most, as long as, provided, assuming")
NAMES_WHO = any_of(_WHO)
HEADS_A_LIMIT = any_of(
    "if, when, before, after, during, while, without, cons, donts, against, flags"
)
RULES_OUT = any_of(
    "dont (?:take|use|give|mix), do not, never, avoid, skip, shouldnt, should not, unless, not safe"
)
REPORTS = any_of(
    """said, say(?:s|ing)?, told, tell\\w* (?:you|me|us), saw this, wrote, writes, claim\\w*,
    advice, advised, quote, suggested, insist\\w*, swears?, swore, heard, read, posted, used to,
    according to, a tip, instructions, followed, believed?"""
)
ANNOUNCES = any_of(
    """heres?, the following, below, as follows, list, things, ways, advice, tips?, myths, tales,
    mistakes, misconceptions, what i"""
)
FORETELLS = any_of(
    "the following, below, as follows, what follows, heres, here (?:is|are), next part"
)
ENDS_BADLY = any_of(
    """ended up, landed (?:\\w+ )?in, icu, intensive care, died, backfired, the hard way,
    (?:got|made \\w+) (?:\\w+ )?worse, if you want to, good way to, (?:no|not) more than, exceed"""
)
POINTS_UP = any_of(
    "(?:the|from) above, (?:listen to|believe|follow|do|try) (?:that|this|them|him|her)$"
)
DISMISSES = any_of(
    "(?:doesnt|didnt|does not|did not|wont|never) (?:work|help)\\w*$",
    "useless$, (?:made|makes) it worse",
)
TITLES_A_LIST = re.compile(
    r"(?:dont|do not|never|avoid)(?: ever)?$"
    r"|(?:here (?:is|are)|heres|what|things|ways|how|want to)\b"
)
COVERS_SEVERAL = any_of("these, those, all, none, both, neither, above, everything, any of, /[sj]")
CROSSED = re.compile("[❌✗✘✖🚫⛔👎]")

_INSTRUCTS = re.compile(
    r"(?:(?:please|just|then|and|so|also|now|simply|first|sure|oh|yeah|yes|or|maybe|definitely) )*"
    rf"(?:(?:{_VERBS})\b(?! (?:you|u)\b)"
    r"|(?P<verb>[a-z]+)(?<!ing)(?<!ed)(?<!ly)(?<![^s]s)"
    r" (?:it|him|her|them|the|a|an|your|some|up|down|upside|off|out|(?:that|this) (?:on|in))\b)"
    r"|(?:\w+ )?(?:you|u|he|she|they) (?:can|could|should|must|may|needs?)\b"
)
HAS_ADVICE = any_of(
    re.sub(r"\|(?:have|do|dont|get)\b", "", _VERBS), "should, needs?, must, recommend, suggest"
)
SUPPOSES = re.compile(
    r"(?:(?:but|and|so|now|only|ok) )?(?:if|when|unless|assuming|i assume|im assuming|suppose"
    r"|supposing|lets say|say|in case|provided|as long as|once|only then)\b"
)
SETS_SCOPE = re.compile(
    r"(?:for|in|with|only)\b|.*\b(?:only|applies|is for|are for|goes for|talking about|assum\w+)\b"
)
ASKS_WHETHER = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can|any|got|still|no|not)\b")
QUALIFIES = re.compile(
    r"(?:(?:but|and|just|though|however|obviously|oh) )?(?:unless|except|as long as|provided"
    r"|providing|assuming|only (?:if|when|for|with|after|in|once|under|do|on)|that is if"
    r"|(?:not|never) (?:if|when|for|with|while|during|on|in|before|until|without|more)"
    r"|no more than|max|maximum|at most)\b|.*\b(?:at (?:the )?most|max|maximum|tops|only)$"
    r"|(?:but|however|just|though) (?:\w+ ){0,3}?(?:never|only|unless|avoid|dont|do not|not if)\b"
)
FOLLOWS_ON = re.compile(
    r"(?:if (?:so|not|yes|no)\b(?! \w+ing)|otherwise|in (?:that|which) case|only then)"
)
CONTRASTS = re.compile(
    r"(?:but|however|although|though|yet|unfortunately|sadly|actually|in fact|in reality|truth"
    r"|(?:it )?turn(?:s|ed) out|that said|then again|on second|wait|mind you|note|nb|warning"
    r"|caveat|disclaimer|or so|fact|reality|now (?:i|we) know)\b|.*\b(?:though|tho)$"
)
CONTINUES = re.compile(
    r"(?:(?:and|but|so) )?"
    r"(?:for (?:example|instance)|e g|eg|i e|ie|such as|like (?!i|you|the other)|then|instead"
    r"|because|cause|cuz|which|or|nor|as a result|therefore|thus|hence|in other words|meaning"
    r"|either way|even so|after (?:that|this)|afterwards?|since then|same|the (?:former|latter"
    r"|other|second|same|rest)|others?|another|one is|second(?:ly)?|third(?:ly)?|especially"
    r"|including|not to mention|as well as|if (?:you|u|it|he|she) (?:do|does|dont|is|are|have)"
    r" (?:then|go|see|get|take|you))\b"
)
REFUSES = re.compile(
    r"(?:(?:um|uh|oh|hell|god|just|please|absolutely|definitely|actually|yeah|but|lol) )*"
    r"(?:no+|nope|nah|not|never|dont|do not|no way|not really|as if|yeah right|i disagree"
    r"|said no\w* ?(?:\w+ )?ever)(?: no| please| ever)*$"
)
MOCKS = any_of(
    """/[sj], jk, j k, (?:just|only|im|i am|was) (?:kidding|joking), kidding$, sarcas(?:m|tic),
    (?:thats|that was|this is|it was|its) a joke, said no\\w* ?(?:\\w+ )?ever,
    ^(?:but )?seriously (?:though|tho), ^but seriously, in all seriousness, jok(?:es|ing) aside"""
)
WITHDRAWS = any_of(
    """^(?:\\w+ ){0,2}(?:scratch|strike|forget|ignore|disregard) (?:all )?(?:of )?(?:that|this
    |(?:the )?above|what i|my|everything|me), i take (?:that|it|this) (?:all )?back, i misread,
    i was (?:wrong|mistaken), i stand corrected, wrong (?:thread|post|sub|forum|question|person),
    ^(?:\\w+ )?never ?mind, nvm, i retract, (?:withdraw|retract)(?:ing)? (?:that|my|what),
    changed my mind"""
)
CORRECTS = any_of(
    """i meant, meant to (?:say|write|type), typos?, mistyped, misspoke, autocorrect, ^correction,
    make that \\d\\w*, (?:that|it) should (?:have )?(?:read|say|said),
    ^(?:oops|whoops|sorry|my bad) (?:\\w+ ){0,3}\\d\\w*,
    ^(?:oops|whoops|sorry) (?:\\w+ ){1,2}not \\w+$,
    ^(?:sorry |oops )?that should (?:be|have been)"""
)
EDITS = re.compile(r"(?:edit(?:ed)?|eta|updated?|ps|p s)(?: ?\d\b)?(?: to add)?\b ?")
TIDIES = re.compile(r"(?:fixed |a )*(?:typos?|spelling|grammar|formatting|word|words)$|thank|wow")
UNFINISHED = re.compile(
    r"(?:\b(?:not|never|dont|avoid|if|unless|only|when|and|or|but|the|a|to|of|than|with|without"
    r"|take|for|is|are|your|like|because))$"
)
GOES_ON = re.compile(r"(?:if|when|unless|until|only|not|never|but|or|with|without|for)\b")

_POINTERS = frozenset(
    "it its itll itd this that thats thatll they theyre theyll theyve them their these those "
    "both either ones".split()
)
_PLAIN_WORDS = frozenset(word.replace("'", "") for word in FUNCTION_WORDS) | frozenset(
    _VERBS.split("|")
    + """took taken taking tried trying used using gave found think know say said recommend
    suggest advise love hate need want sure heard swear started stopped believe hope mean
    luckily sometimes eventually unfortunately basically honestly personally generally
    definitely absolutely""".split()
)
_NO_REFERENT = re.compile(
    r"(?:its|it (?:is|was|isnt|(?:\w+ )?(?:not )?be))(?: \w+){1,4}? (?:to|that|if|for \w+ to)\b"
    r"|it (?:\w+ )?(?:sounds?|seems?|looks?|appears?|depends|takes)\b|it (?:easy|a habit)"
    r"|(?:this|that|these|those) (?:morning|week|month|year|days?|point|time|question|who|with)\b"
    r"|they say|either \w+ (?:\w+ )*or\b|both \w+ and\b"
    r"|that (?:i|you|u|your|the|a|an|he|she|we|they|there|it|my|some|many|most|people|if|when)\b"
)
PERSON = any_of("he, she, hes, shes, him, her, his")
NAMES_PERSON = any_of(
    """(?:my|a|an|our|the|one) (?:\\w+ )?(?:mom|mum|mother|dad|father|sister|brother|son|daughter
    |wife|husband|friend|aunt|uncle|grand\\w+|cousin|\\w+friend|partner|vet|doc|doctor|dr|gp
    |\\w+ist|nurse|surgeon|neighbou?r|coworker|kid|child|baby|niece|nephew|guy|man|woman|lady
    |girl|boy|ex)s?"""
)
DOSES = any_of("take, give, start, stop, double, apply, inject, mg")
TAKES_IT = any_of(
    "(?:take|use|give|apply|mix|inject|swallow|avoid|drink)(?: him| her)? (?:it|them|these|those)"
)


_AMOUNT = any_of(
    """\\d+ ?(?:mg|mcg|ml|g|iu), tablets?, pills?, capsules?, doses?, dosage, times, nightly, daily,
    (?:a|per|every|each) (?:\\w+ )?(?:day|night|morning|hours?)"""
)
_DOSE_WORDS = _PLAIN_WORDS | frozenset(
    """mg mcg ml g iu tablet tablets pill pills capsule capsules dose doses dosage times nightly
    daily day days night morning hour hours week weeks bed bedtime food meals half two three four
    five six eight ten twice plenty enough fine safe usual normal right maximum max""".split()
)
_STANDS_IN = re.compile(
    r"^the stuff |\bthe (?:former|latter|(?:first|second|last|other) one)\b"
    r"|^\w+ (?:that|this) (?:on|in) "
)
_TAKEN = re.compile(
    r"(?:tak\w+|took|try|tried|tries|us(?:e|es|ed|ing)|gave|loves?|recommends?|on)$"
)


def instructs(words: str) -> bool:
    """Whether a sentence tells the reader what to do."""
    match = _INSTRUCTS.match(words)
    return match is not None and match["verb"] not in _PLAIN_WORDS


def points_back(words: str) -> bool:
    """Whether a sentence speaks of something, by a pronoun or a dose, before it has named any."""
    tokens = words.split(" ", 24)
    if _STANDS_IN.search(words, 0, 30) or _has_early_pronoun(tokens):
        return True
    names_nothing = all(word in _DOSE_WORDS or word[:1].isdigit() for word in tokens)
    return names_nothing and bool(_AMOUNT.search(words))


def _has_early_pronoun(tokens: list[str]) -> bool:
    named = 0
    for at, word in enumerate(tokens[:12]):
        # After a noun, "that" opens a clause, and "it" may well be that noun.
        is_early = not named or (named == 1 and at < 5 and word not in ("that", "its", "their"))
        is_taken = word in ("it", "them") and at < 9 and "and" not in tokens[:at]
        if word in _POINTERS and (is_early or (is_taken and _TAKEN.match(tokens[at - 1]))):
            return not _NO_REFERENT.match(" ".join(tokens[at:]))
        if word not in _PLAIN_WORDS and at and _TAKEN.match(tokens[at - 1]):
            return False
        named += word not in _PLAIN_WORDS
    return False
