import json


def test_a_real_model_summarizes_and_judges(run, write, ollama):
    model = ["--base-url", ollama, "--model", "small"]
    pair = {
        "text": "The bus was an hour late on Monday, so Bo gave up waiting and walked home.",
        "summary": "Bo walked home because the bus was late.",
    }
    assert run("summarize", write("gold", pair), "-o", "ours", *model).status == 0
    write("other", {"summary": "A cat sleeps."})
    result = run("compare", "ours", "other", "--references", "gold", "--json", *model)
    figures = json.loads(result.out)
    assert figures["compared"] == 1
    assert figures["a_ROUGE1"] > figures["b_ROUGE1"]
