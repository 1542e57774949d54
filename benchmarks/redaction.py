"""What --redact finds and misses in an export of your own.

python benchmarks/redaction.py EXPORT

Details are planted among the export's answers, in forms that were not used to write the rules:
the sample mobile number of each country, and addresses and handles as people disguise them.
The export's own text shows how many greeted names are left.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import cycle

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType

from spacy_peranssumm.formats.reading import ReadOptions, read_threads
from spacy_peranssumm.formats.records import all_good
from spacy_peranssumm.formats.redaction import redacted
from spacy_peranssumm.threads import Thread

ENGLISH_SPEAKING = ("US", "CA", "GB", "IE", "AU", "NZ", "IN", "ZA", "NG", "PH", "SG", "KE")
WRITTEN = {
    "e-mail": "q_zed99@example.org|Q.Zed+f@mail.example.ac.uk|qzed@example.health",
    "e-mail, disguised": "qzed[at]example[dot]org|qzed AT example DOT com|qzed @ example.com"
    "|qzed at example.com|qzed at gmail",
    "handle": "@q_zed|/u/Q-Zed|u/qzed99|@q.zed|IG: q_zed|discord: qzed#1234|I am qzed99 on Twitter",
    "profile link": "https://www.reddit.com/user/qzed/|instagram.com/qzed|https://t.me/qzed"
    "|https://www.linkedin.com/in/q-zed|https://forum.example/u/qzed/summary"
    "|https://healthunlocked.com/qzed|https://qzed.tumblr.com",
}
GREETED = re.compile(r"\b(?:Hi|Hello|Hey|Dear),? (?!All|Every|There|Guys|I\b)([A-Z\[][\w\]]+)")


def planted() -> Iterator[tuple[str, str]]:
    for kind, forms in WRITTEN.items():
        yield from ((kind, form) for form in forms.split("|"))
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        if number := phonenumbers.example_number_for_type(region, PhoneNumberType.MOBILE):
            abroad = phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL)
            yield "phone, with country code", abroad
            where = "English-speaking countries" if region in ENGLISH_SPEAKING else "elsewhere"
            at_home = phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL)
            yield f"phone, national form, {where}", at_home


def answers_of(export: str, *, redact: bool) -> list[str]:
    threads = all_good(read_threads(export, ReadOptions(redact=redact), tell=print))
    return [answer for thread in threads for answer in thread.answers]


def main() -> None:
    answers, masked = answers_of(sys.argv[1], redact=False), answers_of(sys.argv[1], redact=True)
    greeted = [name for answer in masked for name in GREETED.findall(answer)]
    total, found = Counter(greeted=len(greeted)), Counter(greeted=greeted.count("[name]"))
    for (kind, form), answer in zip(planted(), cycle(answers)):
        [thread] = all_good(redacted([Thread([f"{answer[:200]}\nMine is {form} by the way."])]))
        total[kind] += 1
        found[kind] += not re.search(r"(?i)zed|\d", thread.answers[0].rpartition("Mine is")[2])
    print("| Kind | Masked | Of |\n|---|---|---|")
    for kind, count in total.items():
        print(f"| {kind} | {found[kind]} | {count} |")


if __name__ == "__main__":
    main()
