"""Looks at the example with PagerDuty's own client, and then changes its service."""

import json
import os
import ssl
import sys

import pagerduty


def main(url: str, token: str, authority: str) -> None:
    """Print what the client sees, as JSON."""
    trust = ssl.create_default_context(cadata=authority)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    client = pagerduty.RestApiV2Client(token, base_url=url, verify=trust)
    service = client.find("services", "checkout")
    policy = client.rget(f"escalation_policies/{service['escalation_policy']['id']}")
    target = policy["escalation_rules"][0]["targets"][0]
    schedule = client.rget(f"schedules/{target['id']}")
    members = client.list_all(f"teams/{policy['teams'][0]['id']}/members")
    seen = [
        service["integrations"][0]["summary"],
        policy["name"],
        schedule["schedule_layers"][0]["name"],
        members[0]["role"],
    ]
    json.dump(seen, sys.stdout)
    change = {"type": "service", "name": "renamed"}
    client.rput(f"services/{service['id']}", json=change)


if __name__ == "__main__":
    main(*sys.argv[1:])
