"""Fills in the subscription form as the frontend does. The live tests use it too."""

import json

FLOWS = "/api/config/config_entries/subentries/flow"


def opening(entry_id, subscription_id=None):
    """Return the request that opens the form. A row has its subscription's id."""
    row = {"subentry_id": subscription_id} if subscription_id else {}
    return {"handler": [entry_id, "subscription"], **row}


def goal_for(typed):
    """Return what a person would pick from the first menu, to fill in these fields."""
    if "at" in typed:
        has_condition = typed.keys() & {"to_state", "above", "below", "only_if"}
        return "check" if has_condition else "reminder" if "message" in typed else "briefing"
    if typed.keys() & {"above", "below"}:
        return "limit"
    return "lasts" if "for_seconds" in typed else "happens"


def fields_of(form):
    return {
        field["name"]: field
        for item in form["data_schema"]
        for field in item.get("schema") or [item]
    }


def shown_in(form):
    """Return the values that a form is filled in with, without its sections."""
    described = {name: field.get("description") for name, field in fields_of(form).items()}
    return {name: item["suggested_value"] for name, item in described.items() if item}


def answer_to(form, **typed):
    """Return what the frontend submits after these fields are typed in. None empties one."""
    assert form["type"] == "form", form
    assert typed.keys() <= fields_of(form).keys()
    values = json.loads(json.dumps(shown_in(form)), parse_int=_javascript_number) | typed

    def filled(fields):
        return {
            field["name"]: filled(field["schema"]) if "schema" in field else values[field["name"]]
            for field in fields
            if "schema" in field or values.get(field["name"]) is not None
        }

    return filled(form["data_schema"])


def _javascript_number(digits):
    return int(float(digits))
