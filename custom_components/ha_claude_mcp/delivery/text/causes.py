"""Says who or what caused a match, in the home's language."""

from functools import partial

from ...home.cause import Cause
from .phrases import phrase
from .terms import trigger_words


def cause_sentence(language: str, cause: Cause, *, of_last_change: bool = False) -> str:
    """Return the sentence that follows what happened."""
    return phrase(language, "last_doer" if of_last_change else "doer") + _doers(language, cause)


def _doers(language: str, cause: Cause) -> str:
    say = partial(phrase, language)
    kinds = {"automation": cause.automation, "script": cause.script, "scene": cause.scene}
    doers = say("with").join(
        say(f"named_{kind}", name=name) if name else say(f"unnamed_{kind}")
        for kind, name in kinds.items()
        if name is not None
    )
    if cause.person is None:
        trigger = trigger_words(language, cause.trigger or "")
        return say("by_trigger" if trigger else "by", who=doers, trigger=trigger)
    person = cause.person or say("unnamed_person")
    return say("by_starter", who=doers, person=person) if doers else say("by", who=person)
