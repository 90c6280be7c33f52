"""How long jobs tell their caller what they are doing."""

import logging


class Progress:
    """Receives a job's progress. This base class shows nothing; the command line draws bars."""

    def step(self, name: str, done: int = 0, total: int | None = None) -> None:
        """The job is now in the step `name`, with `done` of `total` parts finished where it can tell."""

    def note(self, message: str) -> None:
        """Something that the user should know although the job goes on, such as skipped lines."""


class _Logged(Progress):
    def note(self, message: str) -> None:
        logging.getLogger("kglink").warning(message)


SILENT = Progress()
LOGGED = _Logged()  # for the calls that users make, so that no notice goes unseen
