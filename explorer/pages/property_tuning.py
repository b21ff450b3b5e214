"""Cheaper properties of Bokeh's models, for a process that does nothing but serve the pages."""

from typing import Any

from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.core.property.wrappers import PropertyValueDict, PropertyValueList
from bokeh.models import ColumnDataSource

_IMMUTABLE = (type(None), bool, int, float, str)
_UNKNOWN = object()


def remember_bokeh_defaults() -> None:
    """Have Bokeh work out each constant or empty default once for a class.

    It looks one up, copies it and validates it at every reading, and reads them all whenever it searches or
    sends a model. That was a quarter of the cost of a page.
    """
    descriptor: Any = PropertyDescriptor
    work_out = getattr(descriptor, "_get_default", None)  # private, so a later Bokeh may lack it
    if work_out is None:
        return
    find_unstable, make_new = descriptor.has_unstable_default, descriptor.instance_default
    empty: dict[tuple[type, str], type] = {}
    known: dict[tuple[type, str], object] = {}
    unstable: dict[tuple[type, str], bool] = {}

    def is_unstable(self: Any, model: Any) -> bool:
        if (key := (type(model), self.name)) not in unstable:
            unstable[key] = find_unstable(self, model)
        return unstable[key]

    def new_default(self: Any, model: Any) -> object:
        if model.themed_values():
            return make_new(self, model)
        if (key := (type(model), self.name)) in empty:
            return empty[key]()
        value = make_new(self, model)
        if type(value) in (PropertyValueList, PropertyValueDict) and not value:
            empty[key] = type(value)
        return value

    def default(self: Any, model: Any) -> object:
        if model.themed_values():
            return work_out(self, model)
        key = type(model), self.name
        if (value := known.get(key, _UNKNOWN)) is _UNKNOWN:
            value = work_out(self, model)
            if type(value) in _IMMUTABLE and not self.has_unstable_default(model):
                known[key] = value
        return value

    descriptor._get_default, descriptor.has_unstable_default = default, is_unstable
    descriptor.instance_default = new_default
    # Bokeh's own raises and catches an error for each model that has no theme.
    HasProps.themed_values = lambda self: self.__dict__.get("__themed_values__")  # type: ignore[method-assign]


def check_columns_quickly() -> None:
    """Spare Bokeh its long test of each column of a data source, where they are all lists under names."""
    columns = ColumnDataSource.lookup("data").property
    validate = columns.validate

    def quickly(value: Any, detail: bool = True) -> None:
        kinds = type(value) is dict and ({*map(type, value)}, {*map(type, value.values())})
        if kinds != ({str}, {list}):
            validate(value, detail)

    columns.validate = quickly  # type: ignore[method-assign]
