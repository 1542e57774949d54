"""Rewrites the shipped NLI graph: `python -m spacy_peranssumm.models.export_entailment`.

The graph is DeBERTa-v3 for one pair, with 8-bit dense layers. It holds no weights: each of its
inputs that has a dot in its name is filled from the checkpoint and our changes at loading.
"""

import gzip
import re

import onnx.parser

from .onnx_entailment import GRAPH, LAYERS

_HEADER = '<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>'
_INPUTS = "float[T,384] words, int64[T] kind, int64[R] buckets, int64[T,T] places"
_CONSTANTS = "int64[3] by_head = {-1, 6, 64}, int64[2] joined = {-1, 384}, int64[3] six = {6, 1, 1}"
_CONSTANTS += f", float scale = {{{(3 * 64) ** -0.5}}}"


def _dense(output: str, values: str, name: str, exact: bool = False) -> str:
    if exact:
        return f'{output} = Gemm <transB = 1> ({values}, "{name}.weight", "{name}.bias")'
    weights = f'"{name}.int8", "{name}.scale", "", "{name}.bias"'
    # A few inputs are far larger than the rest, and would take up the whole 8-bit range.
    return f"""{output}_damped = Mul ({values}, "{name}.damping")
        {output} = com.microsoft.DynamicQuantizeMatMul ({output}_damped, {weights})"""


def _norm(output: str, values: str, name: str) -> str:
    weights = f'"{name}.LayerNorm.weight", "{name}.LayerNorm.bias"'
    return f"{output} = LayerNormalization <epsilon = 1e-7> ({values}, {weights})"


def _heads(output: str, values: str, name: str, order: str, exact: bool = False) -> str:
    return f"""{_dense(f"{output}_flat", values, name, exact)}
        {output}_split = Reshape ({output}_flat, by_head)
        {output} = Transpose <perm = [{order}]> ({output}_split)"""


def _layer(number: int) -> str:
    """Attention adds word to word, word to distance and distance to word."""
    name, before = f"deberta.encoder.layer.{number}", f"state{number}"
    own = f"{name}.attention.self"
    return f"""{_heads("@q", before, f"{own}.query_proj", "1, 0, 2")}
        {_heads("@k", before, f"{own}.key_proj", "1, 0, 2")}
        {_heads("@v", before, f"{own}.value_proj", "1, 0, 2")}
        {_heads("@all_dq", "distances", f"{own}.query_proj", "1, 0, 2", exact=True)}
        {_heads("@all_dk", "distances", f"{own}.key_proj", "1, 0, 2", exact=True)}
        @dq = Gather <axis = 1> (@all_dq, buckets)
        @dk = Gather <axis = 1> (@all_dk, buckets)
        @qk = com.microsoft.FusedMatMul <transB = 1> (@q, @k)
        @q_dk = com.microsoft.FusedMatMul <transB = 1> (@q, @dk)
        @k_dq = com.microsoft.FusedMatMul <transB = 1> (@k, @dq)
        @of_query = GatherElements <axis = 2> (@q_dk, to_keys)
        @by_key = GatherElements <axis = 2> (@k_dq, to_queries)
        @of_key = Transpose <perm = [0, 2, 1]> (@by_key)
        @sum = Sum (@qk, @of_query, @of_key)
        @scores = Mul (@sum, scale)
        @shares = Softmax (@scores)
        @mixed = MatMul (@shares, @v)
        @by_word = Transpose <perm = [1, 0, 2]> (@mixed)
        @flat = Reshape (@by_word, joined)
        {_dense("@attended", "@flat", f"{name}.attention.output.dense")}
        @added = Add (@attended, {before})
        {_norm("@middle", "@added", f"{name}.attention.output")}
        {_dense("@wide", "@middle", f"{name}.intermediate.dense")}
        @bent = com.microsoft.Gelu (@wide)
        {_dense("@narrow", "@bent", f"{name}.output.dense")}
        @total = Add (@narrow, @middle)
        {_norm(f"state{number + 1}", "@total", f"{name}.output")}
    """.replace("@", f"layer{number}_")


def weightless_graph() -> bytes:
    body = f"""{_norm("unmarked", "words", "deberta.embeddings")}
        marks = Gather ("kinds.weight", kind)
        state0 = Add (unmarked, marks)
        to_keys = Expand (places, six)
        to_queries = Transpose <perm = [0, 2, 1]> (to_keys)
        {_norm("distances", '"deberta.encoder.rel_embeddings.weight"', "deberta.encoder")}
        {"".join(map(_layer, range(LAYERS)))}
        {_dense("logits", f"state{LAYERS}", "head", exact=True)}"""
    weights = [
        f'{"int8" if name.endswith("int8") else "float"}[] "{name}"'
        for name in dict.fromkeys(re.findall(r'"(\w+\.[\w.]+)"', body))
    ]
    signature = f"({', '.join([_INPUTS, *weights])}) => (float[T,2] logits)"
    text = f"{_HEADER} entailment {signature} <{_CONSTANTS}> {{ {body} }}"
    return onnx.parser.parse_model(text).SerializeToString()


if __name__ == "__main__":
    GRAPH.write_bytes(gzip.compress(weightless_graph(), mtime=0))
    print(f"Wrote {GRAPH}.")
