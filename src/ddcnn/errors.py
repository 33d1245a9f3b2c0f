"""The one error that users are expected to handle."""


class InputError(ValueError):
    """A file, manifest, option or model is wrong. The message says what, where and what to do."""
