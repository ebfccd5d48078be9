"""The parts that need torch. Nothing imports them until a job does."""

import os

# Read as the libraries are imported. Jobs report their own progress.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
