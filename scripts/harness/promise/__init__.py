"""The promise about alerts, as a model that shares no code with the integration.

If what a subscription asks for became true and is still true, the person is told once, reminded
while it lasts, and told when it is over. Nothing but an emergency comes in the quiet hours, and a
later recipient hears only of what nobody has answered. A test writes down what the home did and
what each phone received in a `Story`, and `faults` judges that.
"""

from .judge import faults
from .story import Kind, Story

__all__ = ["Kind", "Story", "faults"]
