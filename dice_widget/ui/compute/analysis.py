"""One model's results for the feature on screen."""

from __future__ import annotations

from collections.abc import Hashable

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.stats.support import support_of
from dice_widget.analysis.trust.sentence import verdict_sentence
from dice_widget.data.memory import Remembering, remembered, remembered_latest
from dice_widget.kernels.progress import Preview
from dice_widget.ui.compute.needs import Need


class Analysis(Remembering):
    """Lasts while the model, grid, output and scale do, and so does what is remembered on it.

    Attributes
    ----------
    model : Hashable
        The model's name, which is None for a lone model.
    request : Request
        Follows the window and the band's width.
    provisional : Curves or None
        The rows that a slow model has finished so far.
    """

    def __init__(self, model: Hashable, request: Request) -> None:
        self.model, self.request = model, request
        self.provisional: Curves | None = None

    def serves(self, request: Request) -> bool:
        """Whether `request` has the same curves."""
        own, other = (
            (each.subject, each.grid.key, each.output, each.scale)
            for each in (self.request, request)
        )
        return own == other

    @property
    def curves(self) -> Need[Curves]:
        return Need(
            "curves", _curves, (self,), self.model, share=0.7, on_preview=self._keep_preview
        )

    @property
    def sentence(self) -> Need[str]:
        """The verdict."""
        return Need("verdict", _sentence, (self,), self.model, share=0.3)

    @property
    def effect(self) -> Effect | None:
        """The finished effect, else the provisional one, else None. Never calls the model."""
        curves = self.curves.peek() or self.provisional
        return None if curves is None else _effect(self, self.request, curves)

    def finished_effect(self) -> Effect:
        """Calls the model if need be."""
        return _effect(self, self.request, self.curves.compute())

    def _keep_preview(self, preview: Preview) -> None:
        request = self.request
        self.provisional = request.subject.preview(
            request.grid, request.output, request.scale, *preview()
        )


@remembered
def _curves(analysis: Analysis) -> Curves:
    try:
        curves = analysis.request.effect().curves
    except Exception:
        analysis.provisional = None  # after a cancel, which is no Exception, they stay on screen
        raise
    analysis.provisional = None
    return curves


@remembered
def _sentence(analysis: Analysis) -> str:
    subject, curves = analysis.request.subject, _curves(analysis)
    support_of(subject, curves)  # here, so that drawing finds it ready
    return verdict_sentence(subject, curves)


@remembered_latest
def _effect(analysis: Analysis, request: Request, curves: Curves) -> Effect:
    return request.effect(curves)
