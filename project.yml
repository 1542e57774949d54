title: "Perspective spans and summaries"
description: "Annotates a labelled corpus and scores it with the PerAnsSumm metrics. See docs/guides/paper.md."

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
  # Replace files in outputs/ and metrics/ that were edited, or that these commands did not write.
  force: false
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
        --force="${vars.force}"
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
        --force="${vars.force}"
    deps: [corpus, spacy_peranssumm/retrieval/standalone.py]
    outputs: [outputs/bank.jsonl, outputs/vectors.npz]
    no_skip: true

  - name: index
    help: "Index the bank from those vectors, for every pipeline that uses their model."
    script:
      - >-
        python -m spacy_peranssumm.cli.project index --puma="${vars.puma}" --bank="${vars.bank}"
        --pipeline="${vars.pipeline}"
        --force="${vars.force}"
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
        --force="${vars.force}"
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
        --force="${vars.force}"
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
        --force="${vars.force}"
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
        --force="${vars.force}"
    deps: [outputs/tuned/stages.json]
    outputs: [outputs/tuned.jsonl, metrics/tuned.json]
    no_skip: true

  - name: evaluate-public
    help: "Score the local models on public sets that people labelled. Get the assets first."
    script:
      - "python benchmarks/public_sets.py assets"
    deps: [benchmarks/public_sets.py]

  - name: weights
    help: "Rebuild the shipped weights, best on a GPU. Get the assets with --extra first."
    script:
      - "python -m spacy_peranssumm.local.rebuild assets"
    deps: [corpus]
    outputs: [spacy_peranssumm/local/weights, spacy_peranssumm/local/stance_weights.npz]
    no_skip: true

# Other people's text, which the project does not hold. corpus/README.md gives terms and credits.
# `spacy project assets` gets the test sets that people labelled; with --extra it also gets what the
# weights learn from, and the forums that mentions are measured on.
assets:
  - dest: assets/askparents_test.tsv
    url: https://raw.githubusercontent.com/venkatasg/Advice-EMNLP2020/8a6b35d4bb847ef2ac645e979e3e1139ca62e1bf/Dataset/askparents_test.tsv
    checksum: "21d3b00fe802f85e085352740f6b294c"
  - dest: assets/needadvice_test.tsv
    url: https://raw.githubusercontent.com/venkatasg/Advice-EMNLP2020/8a6b35d4bb847ef2ac645e979e3e1139ca62e1bf/Dataset/needadvice_test.tsv
    checksum: "e80f289d91f4f116a31f7174cdd2b924"
  - dest: assets/PsyTAR_dataset.xlsx
    url: https://raw.githubusercontent.com/basaldella/psytarpreprocessor/dce7fd9fc91930dd9de0f4793529d5695a10e681/data/PsyTAR_dataset.xlsx
    checksum: "f43ea7c4d8ffc16dfa898c205b288fcc"
  - dest: assets/askparents_train.tsv
    url: https://raw.githubusercontent.com/venkatasg/Advice-EMNLP2020/8a6b35d4bb847ef2ac645e979e3e1139ca62e1bf/Dataset/askparents_train.tsv
    checksum: "cadde0ce4feac7ae81f9f49b4ccd1efd"
    extra: true
  - dest: assets/needadvice_train.tsv
    url: https://raw.githubusercontent.com/venkatasg/Advice-EMNLP2020/8a6b35d4bb847ef2ac645e979e3e1139ca62e1bf/Dataset/needadvice_train.tsv
    checksum: "cff01f88c79d8578a48b08dbb1959b4d"
    extra: true
  - dest: assets/counsel_chat.csv
    url: https://raw.githubusercontent.com/nbertagnolli/counsel-chat/e202e19c5002482f4f6631af754c276dd9adf7f2/data/20200325_counsel_chat.csv
    checksum: "5fb5a24eea646ab0680367f60de2775b"
    extra: true
  - dest: assets/ehealthforumQAs.json
    url: https://raw.githubusercontent.com/LasseRegin/medical-question-answer-data/685c9168058f0d68335fdbf728d221afcc71d1a6/ehealthforumQAs.json
    checksum: "59820ce69bea9f40fddd9c163c9f34f3"
    extra: true
  - dest: assets/icliniqQAs.json
    url: https://raw.githubusercontent.com/LasseRegin/medical-question-answer-data/685c9168058f0d68335fdbf728d221afcc71d1a6/icliniqQAs.json
    checksum: "89895329443fc71afd5fa0332c64994f"
    extra: true
  - dest: assets/questionDoctorQAs.json
    url: https://raw.githubusercontent.com/LasseRegin/medical-question-answer-data/685c9168058f0d68335fdbf728d221afcc71d1a6/questionDoctorQAs.json
    checksum: "34ab623d05a62c79cde11b8fec68d337"
    extra: true
  - dest: assets/naija.csv
    url: https://raw.githubusercontent.com/Ayomidejoe/NaijaMed_QA_Dataset/7ead90189ff3f7c328a84b5960d97dbac42cf35b/Naija_MedQA_Dataset.csv
    checksum: "0e3342c9ed3df57698e1ee1eeb4faa45"
    extra: true
  - dest: assets/AccutaneDamage_reddit_posts.csv
    url: https://raw.githubusercontent.com/om-894/isotretinoin_sentiment_analysis/75542e1e1a8334cbfe087bbbc7f29a42eea4685e/data-raw/reddit-posts-and-comments/AccutaneDamage_reddit_posts.csv
    checksum: "3ce181ce268ce12bad9f34061261c1a8"
    extra: true
  - dest: assets/Blaccutane_reddit_posts.csv
    url: https://raw.githubusercontent.com/om-894/isotretinoin_sentiment_analysis/75542e1e1a8334cbfe087bbbc7f29a42eea4685e/data-raw/reddit-posts-and-comments/Blaccutane_reddit_posts.csv
    checksum: "0617e5bab5b83163e83818002b8a4f55"
    extra: true
  - dest: assets/acne_reddit_posts.csv
    url: https://raw.githubusercontent.com/om-894/isotretinoin_sentiment_analysis/75542e1e1a8334cbfe087bbbc7f29a42eea4685e/data-raw/reddit-posts-and-comments/acne_reddit_posts.csv
    checksum: "809c660c735e67cba3e2749baa2c1fb6"
    extra: true
  - dest: assets/accutane_isotret_comments.csv
    url: https://raw.githubusercontent.com/om-894/isotretinoin_sentiment_analysis/75542e1e1a8334cbfe087bbbc7f29a42eea4685e/data-raw/accutane_isotret_comments.csv
    checksum: "b2b67be7fac322f61627b5bb3eae0194"
    extra: true
  - dest: assets/posts_example.json
    url: https://raw.githubusercontent.com/JewelsHovan/chronic_reddit_scraper/34ce2ad96072e44e72bf2cd87509c14b6bda1b10/examples/posts_example.json
    checksum: "00b838791e85b80210cdb3a3eba532c2"
    extra: true
  - dest: assets/posts_data_20241217_000658.json
    url: https://raw.githubusercontent.com/JewelsHovan/chronic_reddit_scraper/34ce2ad96072e44e72bf2cd87509c14b6bda1b10/public/posts_data_20241217_000658.json
    checksum: "ede45d1cd349d5f3517eea9093a95156"
    extra: true
  - dest: assets/ozempic/be_careful_folks.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_06_be_careful_folks.json
    checksum: "007fb01c0947534361175ad6af042c2b"
    extra: true
  - dest: assets/ozempic/dad_is_possibly_misusing_ozempic_please_provide.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_08_dad_is_possibly_misusing_ozempic_please_provide.json
    checksum: "fc25a6fd3c583e5fffca17fd2c66992c"
    extra: true
  - dest: assets/ozempic/ozempic_pre_diabetic.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_11_ozempic_pre_diabetic.json
    checksum: "2a2c466a4058d24e19a50899a2e8ad5d"
    extra: true
  - dest: assets/ozempic/mounjaro_or_ozempic.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_16_mounjaro_or_ozempic.json
    checksum: "c63348b1ddcc613ad2bf93b3639346ca"
    extra: true
  - dest: assets/ozempic/ozempic_makes_you_feel_like_absolute_garbage.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_19_ozempic_makes_you_feel_like_absolute_garbage.json
    checksum: "820afa304ab195ee48feeb847f2c20e1"
    extra: true
  - dest: assets/ozempic/im_not_losing_weight_on_ozempic.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_29_im_not_losing_weight_on_ozempic.json
    checksum: "155ca3e318817fc406df82df777ad9e2"
    extra: true
  - dest: assets/ozempic/ozempic_for_diabetes.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_47_ozempic_for_diabetes.json
    checksum: "cd07b65be0df1f8e775ac76220bd5b74"
    extra: true
  - dest: assets/ozempic/how_many_of_yall_are_on_ozempic.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_52_how_many_of_yall_are_on_ozempic.json
    checksum: "461cc8c9da2b2c16ea9881e13e51bcb8"
    extra: true
  - dest: assets/ozempic/anyone_that_ozempic_doesnt_help_with_diabetes.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_54_anyone_that_ozempic_doesnt_help_with_diabetes.json
    checksum: "fccc38393f1c5edd044e92662aebead5"
    extra: true
  - dest: assets/ozempic/looking_for_advice_experiences_with_t1d_and.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_53_59_looking_for_advice_experiences_with_t1d_and.json
    checksum: "5e6ad73f4fbe847f4feb8fc6876586cb"
    extra: true
  - dest: assets/ozempic/type_1s_who_have_taken_ozempic_what_was_your.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_54_07_type_1s_who_have_taken_ozempic_what_was_your.json
    checksum: "f40f8d13c2f00a6cc5aa29121a15cd7d"
    extra: true
  - dest: assets/ozempic/i_am_obese_heavily_type_two_and_i_am_going_to_try.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_54_14_i_am_obese_heavily_type_two_and_i_am_going_to_try.json
    checksum: "5c24f6903246d2e7dc5fbbc3dfee5218"
    extra: true
  - dest: assets/ozempic/anyone_stop_ozempic_after_6_months_how_was_your.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_54_25_anyone_stop_ozempic_after_6_months_how_was_your.json
    checksum: "106908c47836cd0af7bbb9b901ce52a7"
    extra: true
  - dest: assets/ozempic/whats_up_with_ozempic_dka.json
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/output/2025-04-08_01_54_30_whats_up_with_ozempic_dka.json
    checksum: "5294f17d4fb2376752062ccb4164e68a"
    extra: true
  - dest: assets/ozempic_comments.csv
    url: https://raw.githubusercontent.com/jonathanmshelia/ozempic-diabetes-mellitus-stochastic-analysis/7cfeca328611e84316fd32c91c082a867c59a6ec/Sentiment-Analysis/Dataset/comments/comments.csv
    checksum: "a8add415b84652c7d00c93263af519d3"
    extra: true
  - dest: assets/offmychest.csv
    url: https://raw.githubusercontent.com/kj2013/claff-offmychest/34f86516ce4414e9028f1e67d0b5311bca2d597a/data/training%20data/labeled_training_set.csv
    checksum: "d9af0b2dcf556a58acc4ac5eb28e4c93"
    extra: true
  - dest: assets/heart_disease_threads_combined.json
    url: https://raw.githubusercontent.com/shitijkarsolia/trustmed-ai/c5405621db01d025eb271dfded9163687e0683a2/DATA/raw_collected/forum_src/heart_disease_threads_combined.json
    checksum: "993efb0b74d08e26b930559968ba0779"
    extra: true
  - dest: assets/subreddit_posts.json
    url: https://raw.githubusercontent.com/Ely-S/PatientPunk/4c45b5e00bd0eca1c66e0de27b153a8fa6620466/output/subreddit_posts.json
    checksum: "ba04fb05d5027efca48e963be23a8326"
    extra: true
  - dest: assets/patient-info_forums.json
    url: https://raw.githubusercontent.com/sap218/PatientINF/97f9fc70aab6aa7665f50c14ce20f860a020d572/forum_extraction_scripts/patient-info_forums.json
    checksum: "fa1b2b6e41b031d17dcae95f4143d0a7"
    extra: true
