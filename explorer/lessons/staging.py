"""What a step sets up besides its model: the page's settings, and the part that the inspector shows.

The page forgives a wrong setting in a saved document. A lesson's author wants to hear of it, so here an
unknown section, field, value or name is refused.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from cdn_core.drawing.diagram import edge_id
from cdn_core.errors import FormatError
from cdn_core.formats.document import Document
from cdn_core.formats.saved.writing import check_view
from cdn_core.graphs.names import require_known
from cdn_core.graphs.views import view_names
from explorer.state.parts import EdgePart, exists
from explorer.state.settings import Settings, Showing
from explorer.tabs.registry import TABS


def with_view(document: Document, view: Mapping[str, Mapping[str, Any]]) -> Document:
    """Lay ``view`` over the document's own settings, field by field."""
    check_view(dict(view))
    sections = {settings.section: settings for settings in Settings.__subclasses__()}
    merged = dict(document.view)
    for section, fields in view.items():
        _require(section, sections, "a section")
        for key in fields:
            _require(key, sections[section].model_fields, f"a field of {section}")
        try:
            settings = sections[section].model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            raise FormatError(f"{'.'.join(map(str, (section, *fault['loc'])))}: {fault['msg']}.") from None
        for key, value in settings:
            if key.endswith(("variable", "variables")) and value:
                names = [value] if isinstance(value, str) else list(value)
                require_known(names, document.model.graph.index, FormatError)
        before = sections[section].of(document).model_dump(mode="json", exclude_defaults=True)
        merged[section] = {**before, **fields}
    result = replace(document, view=merged)
    if Showing.section in view:
        showing = Showing.of(result)
        _require(showing.tab, TABS, "a tab")
        if showing.twin:
            _require(showing.twin, view_names(document.model.graph), "an equivalent view of this model")
    return result


def selected(document: Document, text: str) -> tuple[str, ...]:
    """The id of a variable, a factor, or an edge that is written as ``A -> B`` or ``A <-> B``."""
    if not text:
        return ()
    if text in document.positions:
        return (text,)
    if "->" in text and exists(document.model.graph, part := edge_id(*edge_named(text))):
        return (part,)
    raise FormatError(f"{text!r} is no variable, factor or edge of the model.")


def edge_named(text: str) -> EdgePart:
    """The edge ``A -> B`` or ``A <-> B``."""
    ends = [part.strip().strip('"') for part in re.split("(<->|->)", text)]
    if len(ends) != 3:
        raise FormatError(f"{text!r} is no edge. Write A -> B or A <-> B.")
    return EdgePart("directed" if ends[1] == "->" else "bidirected", ends[0], ends[2])


def _require(key: str, known: Iterable[str], what: str) -> None:
    if key not in known:
        raise FormatError(f"{key!r} is not {what}. Choose from {', '.join(known)}.")
