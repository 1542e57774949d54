import json
import re

import pytest
from support.cli import call, peranssumm

from spacy_peranssumm.labels import PERSPECTIVES


def test_a_piped_table_with_a_bad_row_gives_the_rest_and_status_1():
    table = "qid,question,antwort\n1,Café?,Tea\n1,x,y,z\n1,Café?,[deleted]\n"
    run = peranssumm("convert", "-", "--answer-column", "antwort", input=table)
    assert (run.returncode, json.loads(run.stdout)["answers"]) == (1, ["Tea"])
    assert "standard input, line 3" in run.stderr
    assert "1 thread, 1 answer, 0 spans, 1 bad record skipped" in run.stderr
    assert "1 deleted" in run.stderr


def test_redirected_input_is_not_overwritten(save):
    path = save('{"answers": ["Tea"]}')
    with path.open() as file:
        run = peranssumm("convert", "-", "-o", path, "--force", stdin=file)
    assert (run.returncode, path.read_text()) == (2, '{"answers": ["Tea"]}')
    assert "would replace an input" in run.stderr


@pytest.mark.parametrize(
    ("content", "output", "cause"),
    [
        ("", "out.jsonl", "it is empty"),
        ("{}", "out.parquet", "no usable thread"),
        ('{"answers": ["Tea"]}', "out.xlsx", "run `annotate` first"),
        ('{"answers": ["Tea"]}', "out.jsonl.gz", "not written"),
    ],
)
def test_with_nothing_to_write_no_file_is_left(save, tmp_path, content, output, cause):
    path = save(content)
    run = call("convert", path, "-o", tmp_path / output)
    assert run.returncode == 2
    assert cause in run.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("edited", ["tasks.json", "config.xml"])
def test_tasks_come_with_their_config_and_an_edited_one_needs_force(annotated, save, edited):
    path = save(annotated.to_json())
    tasks, config = path.with_name("tasks.json"), path.with_name("config.xml")
    command = ["convert", path, "-o", tasks, "--to", "label-studio", "--label-config", config]
    assert [call(*command).returncode for _ in range(2)] == [0, 0]
    save("corrected", edited)
    assert (call(*command).returncode, path.with_name(edited).read_text()) == (2, "corrected")
    assert call(*command, "--force").returncode == 0
    assert len(json.loads(tasks.read_text())[0]["predictions"][0]["result"]) == 6
    assert re.findall(r'<Label value="(\w+)"', config.read_text()) == list(PERSPECTIVES)
