"""The real cfn command, with STS at $AWS_ENDPOINT_URL like every other service.

cfn asks STS who it is at a host that no flag or variable changes.
"""

import os

from rpdk.core import boto_helpers, cli


def endpoint(_service: str, _region: str) -> str:
    """Stand in for cfn's look-up of a service's host."""
    return os.environ["AWS_ENDPOINT_URL"]


if __name__ == "__main__":
    boto_helpers.get_service_endpoint = endpoint
    cli.main()
