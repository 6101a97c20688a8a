class UnusableData(ValueError):
    """The data can't support what was asked. The message names the cause and the remedy."""

    def __init__(self, message: str, target: str | None = None) -> None:
        """`target` is the one that is to blame, if the others could do without it."""
        super().__init__(message)
        self.target = target
