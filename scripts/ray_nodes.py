"""Runs a Ray cluster of two nodes on loopback, for tests and benchmarks, until its stdin closes.

It prints the cluster's address and its ray:// address. Arguments are each node's resources, as JSON.
"""

import json
import os
import socket
import sys
from unittest import mock

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"  # its handlers may kill what Ray forks for a ray:// client


def main() -> None:
    from ray.cluster_utils import Cluster

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    head, other = [json.loads(text) for text in sys.argv[1:]] or [{}, {}]
    each = {"num_cpus": 1, "object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster()
    try:
        # The API server would ask the cloud's metadata address where it is.
        with mock.patch("ray._private.node.Node.start_api_server"):
            cluster.add_node(**each, resources=head, include_dashboard=False, ray_client_server_port=port)
        cluster.add_node(**each, resources=other)
        print(cluster.address, f"ray://127.0.0.1:{port}", flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
