"""A moving figure in a web page: every frame drawn ahead of time, behind plain HTML controls."""

import html
import itertools
import json
import math

from deconvlib.widgets.figures import Control, MovingFigure

MAX_FRAMES = 64  # each is stored in the page, at some tens of kilobytes

# Runs on any change of a control: shows the one frame that the controls' positions number.
_ON_INPUT = """
let frame = 0;
for (const control of this.querySelectorAll('[data-texts]')) {
  const texts = JSON.parse(control.dataset.texts), text = texts[control.value];
  frame = frame * texts.length + Number(control.value);
  control.setAttribute('aria-valuetext', text);
  if (control.nextElementSibling) control.nextElementSibling.textContent = text;
}
this.querySelectorAll('img').forEach((image, index) => { image.hidden = index !== frame; });
"""


def page_and_still(figure: MovingFigure) -> dict[str, str]:
    """The output of a cell, by media type. The still is for formats that cannot move."""
    controls = list(figure.controls.values())
    frames = math.prod(len(control.values) for control in controls)
    if frames > MAX_FRAMES:
        raise ValueError(f"the controls make {frames} frames, but the limit is {MAX_FRAMES}")
    start = tuple(control.start for control in controls)

    def values_at(positions: tuple[int, ...]) -> list[object]:
        return [control.values[i] for control, i in zip(controls, positions, strict=True)]

    images = [
        figure.tag(values_at(positions), "webp", hidden=positions != start)
        for positions in itertools.product(*(range(len(c.values)) for c in controls))
    ]
    body = "".join([*map(_html_control, controls), *images])
    return {
        "text/html": f'<div class="deconv-widget" oninput="{html.escape(_ON_INPUT)}">{body}</div>',
        "image/png": figure.still(),
    }


def _html_control(control: Control) -> str:
    texts = [html.escape(text) for text in control.texts]
    start = control.start
    # Without autocomplete="off", a reloaded page keeps the control's position but not its frame.
    shared = f'data-texts="{html.escape(json.dumps(control.texts))}" autocomplete="off"'
    if control.is_menu:
        options = (
            f'<option value="{i}"{" selected" * (i == start)}>{text}</option>'
            for i, text in enumerate(texts)
        )
        field = f"<select {shared}>{''.join(options)}</select>"
    else:
        field = (
            f'<input type="range" min="0" max="{len(texts) - 1}" value="{start}" {shared} '
            f'aria-valuetext="{texts[start]}"><output>{texts[start]}</output>'
        )
    return f"<label><span>{html.escape(control.label)}</span>{field}</label>"
