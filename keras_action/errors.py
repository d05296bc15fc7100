"""The errors that a user can mend. The command line prints each as one line."""


class KerasActionError(Exception):
    """Base class. The message names what is wrong, the cause and the remedy."""


class UsageError(KerasActionError, ValueError):
    """An argument, a data set or a recipe cannot be used as given."""


class ClassNamesError(UsageError):
    """A list of names does not fit a model's head."""


class VideoError(KerasActionError):
    """A file cannot be read as a video."""


class WeightsError(KerasActionError):
    """Weights cannot be fetched or read, or do not fit the model."""


class ExportError(KerasActionError):
    """An export could not be written, or disagrees with its model."""
