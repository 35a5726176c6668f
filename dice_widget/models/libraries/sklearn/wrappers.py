"""Read the estimators that only combine what their members predict."""

from collections.abc import Callable, Iterable
from typing import Any

from dice_widget.models.forms.reading import Unreadable, WrapperReading, exact_type
from dice_widget.models.libraries.sklearn import linear_models, perceptrons


def _wrapping(wrapper: Any, members: Iterable[Any], **traits: bool) -> WrapperReading:
    width = getattr(wrapper, "n_features_in_", 1)
    return WrapperReading([((), member) for member in members], width, **traits)


def read_members(wrapper: Any) -> WrapperReading:
    if getattr(wrapper, "voting", "") == "hard":
        raise Unreadable("a vote among labels")
    return _wrapping(wrapper, wrapper.estimators_)


def read_target_transform(wrapper: Any) -> WrapperReading:
    return _wrapping(wrapper, [wrapper.regressor_])


def read_calibration(wrapper: Any) -> WrapperReading:
    members = [pair.estimator for pair in wrapper.calibrated_classifiers_]
    return _wrapping(wrapper, members, is_steep=wrapper.method == "isotonic")


def read_stack(wrapper: Any) -> WrapperReading:
    library, name = exact_type(wrapper.final_estimator_)
    is_smooth = library == "sklearn" and name in linear_models.TYPES | perceptrons.TYPES | {"SVR"}
    return _wrapping(
        wrapper, wrapper.estimators_, reads_table=wrapper.passthrough, has_jumps=not is_smooth
    )


READERS: dict[str, Callable[[Any], WrapperReading]] = {
    "CalibratedClassifierCV": read_calibration,
    "MultiOutputClassifier": read_members,
    "MultiOutputRegressor": read_members,
    "OneVsRestClassifier": read_members,
    "StackingClassifier": read_stack,
    "StackingRegressor": read_stack,
    "TransformedTargetRegressor": read_target_transform,
    "VotingClassifier": read_members,
    "VotingRegressor": read_members,
}
