"""The default label set."""

from collections.abc import Mapping
from types import MappingProxyType

PERSPECTIVES: Mapping[str, str] = MappingProxyType(
    {
        "CAUSE": "Says what brings on the asker's symptom or condition, or why it happens.",
        "SUGGESTION": "Advises the asker to do, take, try or avoid something.",
        "EXPERIENCE": "Tells what happened to the writer or to someone the writer knows.",
        "QUESTION": "Asks the asker for more detail, or poses a question to think about.",
        "INFORMATION": "States general facts about a condition, symptom, test or treatment.",
    }
)
