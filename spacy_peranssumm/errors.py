"""The exception tree. A message is one sentence: place, cause and remedy."""


class PerAnsSummError(Exception):
    """An expected failure, shown to users without a traceback."""


class InputError(PerAnsSummError, ValueError):
    """A file or record cannot be used."""


class SetupError(PerAnsSummError):
    """A setting, model, key or server is wrong, so no thread can succeed."""


class ThreadError(PerAnsSummError):
    """One thread failed. The others go on."""
