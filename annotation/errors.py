from twinread.errors import InputError


class GoneError(InputError):
    """What was asked for has been taken away for good. Pages and the API answer 410."""
