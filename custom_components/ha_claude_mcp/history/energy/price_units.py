"""Reads the unit of a price, such as `ct/kWh` or `EUR/MWh`."""

import re

from ...home.units import conversion

# Hundredths of a currency, which may be named before or after them: `ct`, `€ct`, `c€`, `US cents`.
_HUNDREDTHS = re.compile(
    r"(?:[€$£]|euro?|usd?|aud?|nzd?|cad?)?"
    r"(?:c|¢|cts?|cents?|centimes?|c[eé]ntimos?|centavos?|centesimi|snt|senti"
    r"|p|pence|penny|gbx|[øöo]re|gr|grosz[ey]?|hal|rappen|agorot|bani|kuruş)"
    r"(?:[€$£]|euro?)?"
)
# In these currencies, such a sign stands for the whole unit.
_WHOLE_SIGNS = {
    **dict.fromkeys(("CRC", "GHS", "SVC"), ("c", "¢")),
    **dict.fromkeys(("CAD", "NIO"), ("c$",)),
    **dict.fromkeys(("PHP", "BWP"), ("p",)),
}


def in_currency(unit: str | None, currency: str) -> float:
    """Return what a price of 1 is worth in the home's currency."""
    sign = re.sub(r"[\s.\-]", "", (unit or "").partition("/")[0])
    if sign.lower() in _WHOLE_SIGNS.get(currency, ()):
        return 1
    # Rupiah are `Rp` too, and pounds differ from pence only in a capital.
    is_hundredth = sign == "GBp" or (sign.lower() == "rp" and currency == "CHF")
    return 0.01 if is_hundredth or _HUNDREDTHS.fullmatch(sign.lower()) else 1


def for_one_kwh(unit: str | None, currency: str) -> float:
    """Return what takes a price to the currency for each kWh, which it is if it does not say."""
    to_its_unit = conversion("kWh", (unit or "").partition("/")[2].strip())
    return in_currency(unit, currency) * ((to_its_unit and to_its_unit(1)) or 1)
