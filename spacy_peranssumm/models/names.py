"""Default models, for code that must name them without importing their runtimes."""

ENCODER_MODEL = "Xenova/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
