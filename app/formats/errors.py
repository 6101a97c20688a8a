class UnreadableFile(ValueError):
    """The input is broken or ambiguous. `parameter` names the option that would settle it."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class FileTooLarge(UnreadableFile):
    """The input is past one of the limits in `limits.py`."""


def quoted(text: object) -> str:
    """A user's text, short enough for a message."""
    shown = str(text)
    return f"'{shown[:60]}…'" if len(shown) > 60 else f"'{shown}'"
