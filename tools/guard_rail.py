"""Hold schemas to AWS's rules in resource-schema-guard-rail.

Its own command exits 0 whatever it finds, and knows no exceptions.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from rpdk.guard_rail.core.data_types import Stateless
from rpdk.guard_rail.core.runner import exec_compliance

# Each exception is a rule, the place in the schema where it may fail, and why.
EXCEPTIONS = {
    ("TAG015", "/tagging/taggable"): (
        "The objects live outside AWS and cannot carry a stack's tags."
    ),
    ("TAG016", "/properties/ProjectTags"): (
        "These are Snyk's own tags: keys repeat, and Snyk refuses many AWS tags."
    ),
    ("TAG016", "/properties/Steps/*/Attack/Target/Tags"): (
        "These select the hosts that Gremlin attacks; they do not tag the scenario."
    ),
    ("TAG016", "/properties/Tags"): (
        "These are labels on an Opsgenie user, and have no values as AWS's tags do."
    ),
    ("GN001", "/description"): (
        "A description says what the object is, not 'Resource Type definition for'."
    ),
}


def findings(schema: Path) -> Iterator[str]:
    """Yield each failure and warning that is not an exception."""
    document = json.loads(schema.read_text(encoding="utf-8"))
    (result,) = exec_compliance(Stateless(schemas=[document], rules=[]))
    for failures in (*result.non_compliant.values(), *result.warning.values()):
        for failure in failures:
            if (failure.check_id, failure.path) not in EXCEPTIONS:
                yield f"{schema}: {failure.path}: {failure.check_id} {failure.message}"


if __name__ == "__main__":
    found = sorted(line for path in sys.argv[1:] for line in findings(Path(path)))
    sys.exit("\n".join(found) or None)
