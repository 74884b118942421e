import os

import pytest

from tests.samples import as_text, topic_sentences


@pytest.fixture(scope="session", autouse=True)
def isolated():
    """The address at which a network would reach this machine."""
    if not (address := os.environ.get("VSMCORE_ISOLATED")):
        pytest.skip("Ray's tests need a network namespace, which make test-ray makes if it can")
    os.environ.pop("RAY_ADDRESS", None)  # No test may join the developer's own cluster.
    return address


@pytest.fixture(scope="module")
def cluster():
    """A head that has no CPUs, and two worker nodes. This process is connected to it."""
    import ray
    from ray.cluster_utils import Cluster

    small = {"object_store_memory": 200 << 20}
    head = {"num_cpus": 0, "include_dashboard": False, **small}
    nodes = Cluster(initialize_head=True, head_node_args=head)
    nodes.add_worker = lambda: nodes.add_node(num_cpus=2, num_gpus=1, **small)
    nodes.add_worker(), nodes.add_worker()
    ray.init(nodes.address, log_to_driver=False)
    yield nodes
    ray.shutdown()
    nodes.shutdown()


@pytest.fixture(scope="session")
def topics(tmp_path_factory):
    """Sorted by topic, so that no worker sees them all."""
    path = tmp_path_factory.mktemp("text") / "topics.txt"
    path.write_text(as_text(sorted(topic_sentences(3000))))
    return path


@pytest.fixture
def object_store(monkeypatch):
    """A client of a mock S3 on loopback, which the environment names. Its bucket is `texts`."""
    import boto3
    from moto.server import ThreadedMotoServer

    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    environment = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    store = boto3.client("s3")
    store.create_bucket(Bucket="texts")
    yield store
    for stored in store.list_objects(Bucket="texts").get("Contents", []):  # The server is global.
        store.delete_object(Bucket="texts", Key=stored["Key"])
    server.stop()
