"""What a model says to its user instead of about the thread."""

import re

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


def is_chatter(sentence: str) -> bool:
    return bool(_CHATTER.match(sentence))
