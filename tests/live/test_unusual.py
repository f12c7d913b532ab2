"""The unusual view on a real process, about the present."""

from scripts.harness.sample_home import sample_home


def test_a_check_up_of_the_sample_home(tmp_path):
    battery = {"device_class": "battery", "unit_of_measurement": "%"}
    with sample_home(tmp_path) as home:
        home.api.add_integration()
        home.api.set_state("sensor.shed_battery", "4", **battery)
        reply = home.api.call_tool("get_history", view="unusual", entity_id="*")
    print(reply)  # Shown when the test fails.

    rows = {row[0]: dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]}
    shed = rows["sensor.shed_battery"]
    assert (shed["finding"], shed["value"], shed["unit"]) == ("low_battery", 4, "%")
    assert "offline" in {row["finding"] for row in rows.values()}
    assert len(rows) < 12
    assert not any("Nothing found" in note for note in reply["notes"])
    assert home.log_problems() == []
