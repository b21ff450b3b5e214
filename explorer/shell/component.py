"""The base of the components whose JavaScript we write."""

from inspect import signature
from typing import Any

from panel import config
from panel.custom import JSComponent
from panel.io.state import set_curdoc

_TAKES_AN_EVENT = signature(lambda event: None)


class Component(JSComponent):
    """A component whose ``_esm`` is the finished script, and which the browser tells things only by messages.

    For each instance, Panel would search the disk for a compiled bundle, work through the script's text,
    listen to every property, and copy the description of every parameter. For each message, it would update
    a count of busy callbacks that all visitors share and that our pages do not show, and Bokeh would work out
    the callback's signature.
    """

    _bundle_path: Any = None

    def __init__(self, **params: Any) -> None:
        type(self)._param__private.disable_instance_params = True
        super().__init__(**params)

    def _set_data(self, **values: object) -> None:
        """Set texts, numbers or flags within an event.

        Panel's route takes as long as rendering a form, and from a thread it sends each in its own message.
        """
        self._param__private.values.update(values)
        for model, _ in list(self._models.values()):
            model.data.update(**values)

    def _link_props(self, *_: Any, **__: Any) -> None:
        pass

    def _server_event(self, doc: Any, event: Any) -> None:
        # The threads of `panel serve --num-threads` keep neither the events' order nor the document's lock.
        if config.nthreads is None:
            super()._server_event(doc, event)
        else:
            self._process_bokeh_event(doc, event)

    def _process_bokeh_event(self, doc: Any, event: Any) -> None:
        with set_curdoc(doc):
            self._process_event(event)

    def _register_events(self, *_: str, **options: Any) -> None:  # type: ignore[override]
        super()._register_events("data_event", **options)
        for callback in options["model"]._event_callbacks["data_event"]:
            callback.__signature__ = _TAKES_AN_EVENT

    @classmethod
    def _render_esm(cls, *_: Any, **__: Any) -> str:
        return str(cls._esm)
