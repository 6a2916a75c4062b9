class CompileError(Exception):
    """A program or an option was refused. The message is all that the compiler said."""

    __module__ = "hlsc"


class CompileWarning(UserWarning):
    """The compiler's warnings about a program that it accepted."""

    __module__ = "hlsc"


class RunError(Exception):
    """A call was refused, or failed. `code` is the C interface's error code."""

    __module__ = "hlsc"

    def __init__(self, message: str, code: int = -1) -> None:
        super().__init__(message)
        self.code = code


class ArgumentError(RunError, TypeError, ValueError):
    """An argument is missing or unknown, or has the wrong type, rank or kind."""

    __module__ = "hlsc"
