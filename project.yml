title: "Perspective spans and summaries"
description: "Annotates a labelled corpus and scores it with the PerAnsSumm metrics. See docs/project.md."

# Set a variable like this: spacy project run evaluate . --vars.puma ~/puma
vars:
  # A folder of PUMA files, or one of them. Empty: the shipped, model-labelled test set.
  puma: ""
  # local, llm, hybrid, paper_v1 to paper_v4, or a pipeline's folder.
  pipeline: "local"
  # Labelled threads to score, in place of those that `puma` picks.
  gold: ""
  # auto: PUMA's train file when `puma` is set. own: the pipeline's. Or a labelled file.
  bank: "auto"
  # The language model, its server, and config overrides as "KEY=VALUE KEY=VALUE".
  model: ""
  base_url: ""
  settings: ""
  # Names the files in outputs/ and metrics/.
  name: "latest"
  metrics: "spans,offsets,rouge,bleu"
  allow_overlap: false
  # For `embed` and `serve`. Another environment's Python can run them.
  embedder: "sentence-transformers/all-MiniLM-L6-v2"
  embed_python: ""
  trust_remote_code: false
  # For `finetune`: labelled threads or document and summary pairs, and a recipe's name or path.
  pairs: "corpus/starter_threads.jsonl"
  recipe: "cpu"

directories: ["outputs", "metrics"]

workflows:
  all: [convert, evaluate, report]
  vectors: [embed, index]
  tune: [finetune, evaluate-tuned]

# spaCy skips a step whose deps are unchanged, but it cannot see into a PUMA folder, a pipeline
# or a server. So no step is ever skipped.
commands:
  - name: convert
    help: "Write the bank and the gold threads in the thread format."
    script:
      - >-
        python -m spacy_peranssumm.cli.project convert --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}" --gold="${vars.gold}"
    deps: [corpus]
    outputs: [outputs/bank.jsonl, outputs/gold.jsonl]
    no_skip: true

  - name: embed
    help: "Convert the bank and embed it with sentence-transformers, on a GPU if there is one."
    script:
      - >-
        python -m spacy_peranssumm.cli.project embed --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}" --embedder="${vars.embedder}"
        --embed_python="${vars.embed_python}" --trust_remote_code="${vars.trust_remote_code}"
    deps: [corpus, spacy_peranssumm/retrieval/standalone.py]
    outputs: [outputs/bank.jsonl, outputs/vectors.npz]
    no_skip: true

  - name: index
    help: "Index the bank from those vectors, for every pipeline that uses their model."
    script:
      - >-
        python -m spacy_peranssumm.cli.project index --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}"
    deps: [outputs/vectors.npz]
    no_skip: true

  - name: serve
    help: "Serve the embedder at http://127.0.0.1:8089/v1 until Ctrl-C."
    script:
      - >-
        python -m spacy_peranssumm.cli.project serve --embedder="${vars.embedder}"
        --embed_python="${vars.embed_python}" --trust_remote_code="${vars.trust_remote_code}"
    deps: [spacy_peranssumm/retrieval/standalone.py]

  - name: annotate
    help: "Run the pipeline on the gold threads, without their labels."
    script:
      - >-
        python -m spacy_peranssumm.cli.project annotate --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}" --gold="${vars.gold}" --model="${vars.model}"
        --base_url="${vars.base_url}" --settings="${vars.settings}" --name="${vars.name}"
    deps: [configs, corpus]
    outputs: ["outputs/${vars.name}.jsonl"]
    no_skip: true

  - name: evaluate
    help: "Annotate, then print the scores and write them to metrics/."
    script:
      - >-
        python -m spacy_peranssumm.cli.project evaluate --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}" --gold="${vars.gold}" --model="${vars.model}"
        --base_url="${vars.base_url}" --settings="${vars.settings}" --name="${vars.name}"
        --metrics="${vars.metrics}" --allow_overlap="${vars.allow_overlap}"
    deps: [configs, corpus]
    outputs: ["outputs/${vars.name}.jsonl", "metrics/${vars.name}.json"]
    no_skip: true

  - name: report
    help: "Annotate, then write an HTML page with the gold beside the predictions."
    script:
      - >-
        python -m spacy_peranssumm.cli.project report --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}" --gold="${vars.gold}" --model="${vars.model}"
        --base_url="${vars.base_url}" --settings="${vars.settings}" --name="${vars.name}"
    deps: [configs, corpus]
    outputs: ["outputs/${vars.name}.jsonl", "outputs/${vars.name}.html"]
    no_skip: true

  - name: finetune
    help: "Fine-tune a summarizer. An interrupted run resumes."
    script:
      - >-
        python -m spacy_peranssumm finetune "${vars.pairs}" -o outputs/tuned
        --recipe="${vars.recipe}"
    deps: ["${vars.pairs}"]
    outputs: [outputs/tuned/stages.json]
    no_skip: true

  - name: evaluate-tuned
    help: "Score the hybrid pipeline with that summarizer."
    script:
      - >-
        python -m spacy_peranssumm.cli.project evaluate --pipeline=hybrid --model=outputs/tuned
        --name=tuned --puma="${vars.puma}" --bank="${vars.bank}" --gold="${vars.gold}"
        --settings="${vars.settings}" --metrics="${vars.metrics}"
        --allow_overlap="${vars.allow_overlap}"
    deps: [outputs/tuned/stages.json]
    outputs: [outputs/tuned.jsonl, metrics/tuned.json]
    no_skip: true

  - name: weights
    help: "Rebuild the weights of the local pipeline from corpus/."
    script:
      - "python -m spacy_peranssumm.local.rebuild"
    deps: [corpus/starter_threads.jsonl, corpus/forum_threads.jsonl]
    outputs: [spacy_peranssumm/local/weights]
    no_skip: true
