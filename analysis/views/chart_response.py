"""Serves a chart in the colours and at the width that the page asks for."""

from django.http import Http404, HttpRequest, HttpResponse

from annotation.privacy.viewers import viewer_mask
from manyvoices import charts
from manyvoices.records import JSON

# matplotlib styles its drawing inline.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"


def svg_response(request: HttpRequest, chart: JSON | None) -> HttpResponse:
    if not chart:
        raise Http404
    if mask := viewer_mask():  # Labels are masked first, because drawing shortens and wraps them.
        chart = dict(mask.value(chart))
    theme = charts.DARK if "dark" in request.GET else charts.LIGHT
    inches = 3.5 if "narrow" in request.GET else 4.6 if "half" in request.GET else 9
    image = charts.draw(chart, "svg", theme, inches)
    return HttpResponse(image, "image/svg+xml", headers={"Content-Security-Policy": POLICY})
