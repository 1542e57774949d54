"""Optional dependencies."""

from importlib.util import find_spec

from .errors import SetupError


def require(module: str, *, extra: str, purpose: str) -> None:
    """Raise a SetupError that names the extra to install when `module` is missing."""
    if find_spec(module) is None:
        raise SetupError(
            f"{purpose} needs the package {module}; install the '{extra}' extra "
            f"(in a clone: pip install '.[{extra}]')."
        )
