"""The error that bad input raises, and its wording for the command and the widgets."""

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user can fix. The message is one sentence that says what to change."""


def explain(error: BaseException) -> str:
    """One line about `error`, for a user who is not shown the traceback."""
    if isinstance(error, ValidationError):
        return _explain_setting(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory; restore a smaller region or use smaller tiles."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    text = " ".join(str(error).split())
    if isinstance(error, InputError | OSError):
        return text
    return f"Unexpected {type(error).__name__}: {text}"


def _explain_setting(error: ValidationError) -> str:
    # A field that takes a number or "auto" fails once for each; the two read as one sentence.
    problems = error.errors()
    field = problems[0]["loc"][:1]
    reasons = dict.fromkeys(
        problem["msg"].removeprefix("Input should be ").removeprefix("Value error, ")
        for problem in problems
        if problem["loc"][:1] == field
    )
    reason = " or ".join(reasons).rstrip(".")
    if not field:
        return f"{reason}."
    if problems[0]["type"] == "extra_forbidden":
        return f"{error.title} has no setting named {field[0]!r}."
    if problems[0]["msg"].startswith("Input should be"):
        return f"{field[0]} must be {reason}, not {problems[0]['input']!r}."
    return f"{field[0]}: {reason}."
