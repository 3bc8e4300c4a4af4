from twinread.errors import InputError


class GoneError(InputError):
    """The resource has been removed permanently. Pages and the API answer 410."""
