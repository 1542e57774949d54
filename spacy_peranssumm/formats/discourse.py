"""A Discourse topic, as `/t/ID.json` and its further pages give it."""

from collections.abc import Iterator

from ..errors import InputError
from ..threads import Record
from .grouping import Post
from .html_text import html_passages, plain_text
from .records import BadRecord, field_of, present_fields, whole_number

# The other types are notices ("closed after 7 days") and the staff's private whispers.
_REGULAR = 1
_FIELDS = ("post_number", "reply_to_post_number", "created_at")


def is_discourse(record: Record) -> bool:
    return "post_stream" in record


def discourse_posts(place: str, topic: Record) -> Iterator[Post | BadRecord]:
    topic_id = _id(topic)
    stream = field_of(topic, "post_stream", dict)
    posts = field_of(stream, "posts", list)
    total = len(field_of(stream, "stream", list, [])) or whole_number(topic.get("posts_count"))
    title = field_of(topic, "title", str, "").strip()
    yield Post(place, topic_id, question=title, replies=(total or 1) - 1)
    for number, post in enumerate(posts, 1):
        try:
            yield _post(place, topic_id, post)
        except InputError as error:
            yield BadRecord(f"{place}, post {number}", str(error), topic_id)


def _post(place: str, topic_id: int, post: Record) -> Post:
    post_id = _id(post)
    passages = html_passages(field_of(post, "cooked", str))
    fields = present_fields(post, *_FIELDS)
    deleted = any(post.get(flag) for flag in ("deleted_at", "user_deleted", "hidden"))
    if whole_number(post.get("post_number")) == 1:
        context = "" if deleted else plain_text(passages)
        return Post(place, topic_id, id=post_id, context=context, fields=fields)
    answer = passages if whole_number(post.get("post_type")) in (_REGULAR, None) else []
    return Post(place, topic_id, id=post_id, answer=answer, deleted=deleted, fields=fields)


def _id(record: Record) -> int:
    return whole_number(field_of(record, "id", int | float | str)) or field_of(record, "id", int)
