"""Which model a call goes to: the one that it names, or else its run's."""

from ramify.errors import UsageError
from ramify.kernel.scope import Scope, current_place
from ramify.models.ladder import Ladder
from ramify.models.protocol import Model

RUN_MODEL = "model"
"""The run's setting that holds its model's name, and its resource that holds the model."""


def as_model(model: str | Model | None) -> Model:
    if model is None or isinstance(model, str):
        from ramify.models.registry import resolve_model

        return resolve_model(model)
    if not all(hasattr(model, member) for member in ("name", "bound", "generate")):
        raise UsageError(f"model must be a name such as 'local', or a ramify.Model, not {model!r}.")
    return model


def current_model() -> Model:
    """The model that this run's calls go to unless they name another. Asking loads no weights."""
    scope, _ = current_place("ramify.current_model()")
    model_name(scope, None)
    return select_model(scope, None)


def model_name(scope: Scope, model: str | Model | None) -> str:
    """The name in a call's fingerprint. A resumed run knows its own model's name without the model."""
    if model is not None:
        return select_model(scope, model).name
    settings = scope.run.settings
    if RUN_MODEL not in settings:
        scope.run.choose_setting(RUN_MODEL, named_model(scope, None).name)
    if scope.step is not None:
        scope.step.relied_on[RUN_MODEL] = settings[RUN_MODEL]
    return select_model(scope, None).name if "," in settings[RUN_MODEL] else settings[RUN_MODEL]


def select_model(scope: Scope, model: str | Model | None) -> Model:
    """Of a ladder, it is the rung that the current task is on."""
    named = named_model(scope, model)
    return named.rung_for(scope) if isinstance(named, Ladder) else named


def named_model(scope: Scope, model: str | Model | None) -> Model:
    if model is not None and not isinstance(model, str):
        return as_model(model)
    run = scope.run
    is_own = model is None or model == run.settings.get(RUN_MODEL)
    resource = RUN_MODEL if is_own else f"{RUN_MODEL} {model}"
    if resource not in run.resources:
        run.resources[resource] = as_model(model or run.settings.get(RUN_MODEL))
    selected: Model = run.resources[resource]
    return selected
