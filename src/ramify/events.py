"""What `on_event` and `stream` give. See docs/kernel.md."""

from ramify.journal.events import (
    AttemptFailed,
    Noted,
    Observed,
    RunEnded,
    RunStarted,
    SettingChosen,
    StepCancelled,
    StepEdited,
    StepFailed,
    StepFinished,
    StepReplayed,
    StepStarted,
)

__all__ = [
    "AttemptFailed",
    "Noted",
    "Observed",
    "RunEnded",
    "RunStarted",
    "SettingChosen",
    "StepCancelled",
    "StepEdited",
    "StepFailed",
    "StepFinished",
    "StepReplayed",
    "StepStarted",
]
