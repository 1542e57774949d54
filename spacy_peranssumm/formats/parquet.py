"""Parquet: one row per thread in and out, or one row per answer in."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..threads import Record, Thread
from .columns import match_header, no_header_message
from .grouping import Post
from .json_values import Value
from .records import BadRecord, ReadOptions
from .source import Source
from .tables import Row, cell_text, table_posts

_VERSION_KEY, _VERSION = b"peranssumm_version", b"1"
_ROWS_PER_GROUP = 1000
# The schema must be fixed before the first row is written, so all else goes here, as JSON.
_OTHER = "other_fields"
_SPAN = pa.struct(
    [
        ("answer", pa.int32()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("label", pa.string()),
        ("text", pa.string()),
        ("score", pa.float64()),
        (_OTHER, pa.string()),
    ]
)
_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("question", pa.string()),
        ("context", pa.string()),
        ("answers", pa.list_(pa.string())),
        ("spans", pa.list_(_SPAN)),
        ("summaries", pa.map_(pa.string(), pa.string())),
        ("error", pa.string()),
        (_OTHER, pa.string()),
    ],
    metadata={_VERSION_KEY: _VERSION},
)


def write_parquet(threads: Iterable[Thread], path: Path) -> None:
    rows = map(_row, threads)
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd", write_statistics=False) as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, _SCHEMA))


def parquet_entries(source: Source, options: ReadOptions) -> Iterator[Value | Post | BadRecord]:
    try:
        with source.seekable_copy() as file:
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            yield from _entries(table, source.name, options)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.name}: the Parquet file is cut off or damaged; write or fetch it again."
        ) from error


def _row(thread: Thread) -> Record:
    record = thread.to_record()
    row = _take(record, "question", "context", "answers", "summaries", "error")
    if thread.id is not None:
        # An integer id stays among the other fields too, and so comes back as one.
        row["id"] = record.pop("id") if isinstance(thread.id, str) else str(thread.id)
    if thread.spans is not None:
        row["spans"] = [_span_row(span) for span in record.pop("spans")]
    return row | _packed(record)


def _span_row(span: Record) -> Record:
    row = _take(span, "answer", "start", "end", "label", "text")
    if isinstance(span.get("score"), float):
        row["score"] = span.pop("score")
    return row | _packed(span)


def _take(record: Record, *names: str) -> Record:
    return {name: record.pop(name) for name in names if name in record}


def _packed(fields: Record) -> Record:
    return {_OTHER: json.dumps(fields, ensure_ascii=False)} if fields else {}


def _entries(table: Any, name: str, options: ReadOptions) -> Iterator[Value | Post | BadRecord]:
    schema = table.schema_arrow
    if (schema.metadata or {}).get(_VERSION_KEY, _VERSION) != _VERSION:
        raise InputError(f"{name}: a later release wrote this file; upgrade spacy_peranssumm.")
    records = (
        record
        for batch in table.iter_batches(256, use_threads=False)
        for record in batch.to_pylist(maps_as_pydicts="strict")
    )
    numbered = ((f"{name}, row {number}", record) for number, record in enumerate(records, 1))
    if "answers" in schema.names and pa.types.is_nested(schema.field("answers").type):
        return (_value(place, record) for place, record in numbered)
    try:
        columns = match_header(schema.names, options)
    except InputError as error:
        raise InputError(f"{name}: {error}.") from error
    if columns is None:
        raise InputError(f"{name}: {no_header_message(schema.names, options)}.")
    if pa.types.is_nested(schema.field(columns.answer).type):
        raise InputError(
            f'{name}: a column with lists of answers must be called "answers"; rename it.'
        )
    rows = (Row(place, list(map(cell_text, record.values()))) for place, record in numbered)
    return table_posts(rows, columns)


def _value(place: str, row: Record) -> Value | BadRecord:
    try:
        return Value(place, _plain(row))
    except (ValueError, TypeError):
        return BadRecord(place, f'"{_OTHER}" must hold a JSON object; correct or remove it')


def _plain(value: Any) -> Any:
    """As JSON would hold it. Parquet fills the fields that a row lacks with nulls."""
    if isinstance(value, dict):
        fields = {str(name): _plain(item) for name, item in value.items() if item is not None}
        other = json.loads(fields.pop(_OTHER, "{}"))
        return fields | other
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
