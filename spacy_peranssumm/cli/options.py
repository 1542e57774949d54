"""The options that commands share: for reading, writing, findings and a language model."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

import typer

from ..annotator import parse_setting
from ..errors import SetupError
from ..formats.records import ReadOptions
from ..llm.chat import Chat
from ..llm.settings import ChatSettings

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Files or folders: a forum export or threads, as CSV, xlsx, Parquet, JSON, JSON "
        "Lines, XML or DocBin, packed or not. - is standard input.",
    ),
]
OutputOrStream = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE", help="- is standard output.")
]
LabelConfig = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write Label Studio's labelling config here."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Redact = Annotated[
    bool,
    typer.Option(
        "--redact",
        help="Mask e-mail addresses, phone numbers, handles, profile links and members' names. "
        "This does not make text anonymous.",
    ),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace the output even if it was edited or is not this command's own."
    ),
]
Least = Annotated[
    int, typer.Option(min=1, metavar="N", help="Leave out items that fewer answers name.")
]
About = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Count only the threads on this topic.")
]
Terms = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your own names, as lines of `name: wording, wording`."),
]
Guidelines = Annotated[
    Path | None, typer.Option("--guidelines", help="A text file of guidelines for summaries.")
]


def _name(help: str) -> Any:
    return Annotated[str | None, typer.Option(metavar="NAME", help=help)]


def _column(holds: str) -> Any:
    return _name(f"The column or field that holds {holds}.")


_READING_FLAGS = {
    "thread_column": _column("the thread's id"),
    "question_column": _column("the question or title"),
    "context_column": _column("the question's longer text"),
    "answer_column": _column("the answer"),
    "answer_id_column": _column("the answer's id"),
    "parent_column": _column("the id of the post that a reply answers"),
    "author_column": _column("who wrote the post"),
    "first_row": Annotated[
        Literal["question", "answer"] | None,
        typer.Option(help="What a thread's first row is, if no column says."),
    ],
    "keep_column": Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep a column of names or addresses; may be repeated."),
    ],
    "site": _name("The forum's name, to keep its members apart from namesakes on other forums."),
    "sheet": _name("The sheet of an xlsx file."),
    "encoding": _name("The input's text encoding, such as cp1250."),
    "redact": Redact,
}


_CHAT_FLAGS = {
    "base_url": Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="An OpenAI-compatible server, or in-process for none. Default: OPENAI_BASE_URL.",
        ),
    ],
    "model": _name("The server's model or, with no server, a Hugging Face model or folder."),
    "api_key_env": _name(
        "The variable that holds the server's key. Without it, OPENAI_API_KEY goes only to "
        "OpenAI and OPENAI_BASE_URL."
    ),
    "concurrency": Annotated[
        int | None, typer.Option(min=1, help="Requests in flight. Default: 8.")
    ],
    "cache": Annotated[bool, typer.Option(help="Keep replies for later runs.")],
    "settings": Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Override a setting, such as llm.context_length=8192.",
        ),
    ],
}


@dataclass(frozen=True)
class ChatOptions:
    """The flags of every command that can ask a language model."""

    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    concurrency: int | None = None
    cache: bool = True
    settings: Sequence[str] | None = None

    def chat(self) -> Chat:
        """For use with no pipeline around it. Nothing is loaded or contacted yet."""
        named = asdict(self)
        named["name"], settings = named.pop("model"), named.pop("settings")
        options = {name: value for name, value in named.items() if value is not None}
        kinds = get_type_hints(ChatSettings) | {"extra_body": str}
        for key, value in map(parse_setting, settings or ()):
            name = key.removeprefix("llm.")
            if name not in kinds:
                raise SetupError(f"--set {key}: this command takes only llm.{{{','.join(kinds)}}}.")
            if not isinstance(value, int | float if kinds[name] is float else kinds[name]):
                raise SetupError(
                    f"--set {key}: the value is of the wrong type; see docs/reference/settings.md."
                )
            options[name] = value
        return Chat(ChatSettings.from_options(options))


_FLAGS: dict[type, dict[str, Any]] = {ReadOptions: _READING_FLAGS, ChatOptions: _CHAT_FLAGS}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command flags in place of its `ReadOptions` and `ChatOptions` parameters."""
    parameters = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in parameters if p.annotation in _FLAGS}

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name, kind in groups.items():
            arguments[name] = kind(**{flag: arguments.pop(flag) for flag in _FLAGS[kind]})
        command(**arguments)

    shown = [p for p in parameters if p.name not in groups] + [
        inspect.Parameter(
            flag, inspect.Parameter.KEYWORD_ONLY, default=getattr(kind, flag), annotation=hint
        )
        for kind in groups.values()
        for flag, hint in _FLAGS[kind].items()
    ]
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run
