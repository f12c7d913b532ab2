"""A chart from a real process, with each release's own Pillow."""

import base64
import struct

from scripts.harness.client import tool_payload


def test_official_client_gets_a_png_after_the_text(any_home):
    for index in range(3):
        any_home.api.set_state(
            "sensor.chart_dust", str(index), unit_of_measurement="µg/m³", friendly_name="客廳 PM2.5"
        )
        any_home.api.set_state(
            "sensor.chart_gas", str(index), unit_of_measurement="m³", state_class="total_increasing"
        )
        any_home.api.set_state("binary_sensor.chart_door", "on" if index % 2 else "off")

    questions = [
        {"entity_id": "sensor.chart_dust", "above": 1},
        {"entity_id": "*.chart_*"},
        {"entity_id": "*.chart_*", "period": "hour_of_day"},
    ]
    session = any_home.api.sdk_session([("get_history", x | {"chart": True}) for x in questions])

    heights = []
    for result in session["results"]:
        assert tool_payload(result)["success"]
        _, image = result["content"]
        assert (image["type"], image["mimeType"]) == ("image", "image/png")
        png = base64.b64decode(image["data"])
        assert png.startswith(b"\x89PNG\r\n\x1a\n")
        width, height = struct.unpack(">II", png[16:24])
        assert width >= 800
        heights.append(height)
    # One panel; two and a timeline; three.
    assert heights[0] < heights[1] < heights[2]
