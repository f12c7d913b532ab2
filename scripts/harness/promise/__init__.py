"""The promise about alerts, as a model that shares no code with the integration.

If what a subscription asks for became true and is still true, the person is told once, reminded
while it lasts, and told when it is over. A test writes down what the home did and what the phone
received in a `Story`, and `faults` judges that.
"""

from .judge import faults
from .story import Kind, Story

__all__ = ["Kind", "Story", "faults"]
