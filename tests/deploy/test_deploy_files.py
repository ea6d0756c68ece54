"""The deploy files are read, never run: no image is built, and no cloud is contacted."""

import json
import re
import shlex
import tomllib
from importlib.util import find_spec
from pathlib import Path

import botocore.session
import jsonschema
import pytest
import typer
import yaml
from botocore.validate import validate_parameters
from packaging.specifiers import SpecifierSet

from cluster.cli.app import app
from cluster.cli.options import split_arguments
from cluster.submission.upload import check_portable
from configs.plan import read_plan
from configs.run_config import actor_range
from league.storage.locations import cluster_location
from tests.support.ray_cluster import SPOT_LABEL

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RAYJOB, LAUNCHER = ((ROOT / "deploy" / name).read_text() for name in ("rayjob.yaml", "aws-spot.yaml"))


def planned(command):
    """The plan of a `selfplay` command line, as the real parser reads it."""
    program, name, *arguments = shlex.split(command)
    assert program == "selfplay"
    given = typer.main.get_command(app).commands[name].make_context(name, arguments).params
    assert cluster_location(given["out"]).startswith("s3://")
    plan = read_plan(*split_arguments(list(given["arguments"])))
    check_portable(plan)
    return plan


@pytest.mark.parametrize(
    ("text", "schema", "mistake"),
    [
        # Our own schema, of only the fields in use; KubeRay's rules between fields are not covered.
        (RAYJOB, ROOT / "tests/data/rayjob_schema.yaml", ("maxReplicas", "maxReplica")),
        # Ray's own, which leaves `node_config` to the cloud.
        (
            LAUNCHER,
            Path(find_spec("ray").origin).parent / "autoscaler/ray-schema.json",
            ("min_workers", "fewest"),
        ),
    ],
    ids=["rayjob", "launcher"],
)
def test_a_file_fits_its_schema_and_a_misspelt_one_does_not(text, schema, mistake):
    schema = (json.loads if schema.suffix == ".json" else yaml.safe_load)(schema.read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace(*mistake)), schema)


def test_the_rayjob_has_our_ray_and_spot_room_for_its_actors():
    job = yaml.safe_load(RAYJOB)["spec"]
    assert f"ray=={job['rayClusterSpec']['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    [group] = job["rayClusterSpec"]["workerGroupSpecs"]
    pod = group["template"]["spec"]
    cpus = group["maxReplicas"] * int(pod["containers"][0]["resources"]["limits"]["cpu"])
    assert actor_range(planned(job["entrypoint"]).config.actors)[1] == cpus


def test_each_head_has_a_cpu_for_every_shard_and_too_few_to_be_taken_for_the_actors():
    job, head = yaml.safe_load(RAYJOB)["spec"], yaml.safe_load(LAUNCHER)["available_node_types"]["head"]
    for command, cpus in (
        (job["entrypoint"], int(job["rayClusterSpec"]["headGroupSpec"]["rayStartParams"]["num-cpus"])),
        (re.search(r"selfplay submit .*", LAUNCHER)[0], head["resources"]["CPU"]),
    ):
        plan = planned(command)
        assert plan.agents[0].shards == cpus < actor_range(plan.config.actors)[0]


def test_only_the_rayjobs_workers_are_on_spot_nodes_and_every_pod_can_pull_the_image():
    job = yaml.safe_load(RAYJOB)["spec"]
    [group] = job["rayClusterSpec"]["workerGroupSpecs"]
    templates = job["submitterPodTemplate"], job["rayClusterSpec"]["headGroupSpec"]["template"]
    pods = [template["spec"] for template in (*templates, group["template"])]
    # The labels are those of EKS, where S3 is at home.
    assert [pod["nodeSelector"] for pod in pods] == [
        {"eks.amazonaws.com/capacityType": kind} for kind in ("ON_DEMAND", "ON_DEMAND", "SPOT")
    ]
    assert group["labels"] == SPOT_LABEL
    assert pods[0]["restartPolicy"] == "Never"  # a Kubernetes Job refuses the default
    [secret] = re.findall(r"create secret docker-registry (\S+)", RAYJOB)
    assert all(pod["imagePullSecrets"] == [{"name": secret}] for pod in pods)


def test_the_launcher_has_spot_room_for_its_actors_and_a_head_that_stays():
    launcher = yaml.safe_load(LAUNCHER)
    types = launcher["available_node_types"]
    assert "InstanceMarketOptions" not in types.pop(launcher["head_node_type"])["node_config"]
    [workers] = types.values()
    assert workers["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert workers["labels"] == SPOT_LABEL
    cpus = min(workers["max_workers"], launcher["max_workers"]) * workers["resources"]["CPU"]
    assert actor_range(planned(re.search(r"selfplay submit .*", LAUNCHER)[0]).config.actors)[1] == cpus


def test_each_launcher_node_has_our_machine_image_a_role_and_a_login_in_fields_that_ec2_knows():
    launcher = yaml.safe_load(LAUNCHER)
    request = botocore.session.get_session().get_service_model("ec2").operation_model("RunInstances")
    for node in launcher["available_node_types"].values():
        validate_parameters({**node["node_config"], "MinCount": 1, "MaxCount": 1}, request.input_shape)
        assert {"ImageId", "IamInstanceProfile"} <= set(node["node_config"])
    [login] = launcher["initialization_commands"]
    assert "docker login" in login and login.split()[-1] == launcher["docker"]["image"].partition("/")[0]
    assert set(re.findall(r"--region (\S+)", LAUNCHER)) == {launcher["provider"]["region"]}


def test_the_dockerfile_copies_installs_and_runs_what_exists():
    text = (ROOT / "deploy/Dockerfile").read_text()
    lines = [line for line in text.replace("\\\n", " ").splitlines() if line and not line.startswith("#")]
    steps = {}
    for line in lines:
        instruction, _, rest = line.partition(" ")
        steps.setdefault(instruction, []).append(rest)
    assert lines[0].startswith("FROM ")
    assert set(steps) <= {"FROM", "ARG", "RUN", "WORKDIR", "COPY", "ENV", "CMD"}
    project = PROJECT["project"]
    assert re.fullmatch(r"python:([\d.]+)-slim", steps["FROM"][0])[1] in SpecifierSet(
        project["requires-python"]
    )

    copied = {source for step in steps["COPY"] for source in step.split()[:-1]}
    assert all((ROOT / source).exists() for source in copied)
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert copied >= {"pyproject.toml", project["readme"], *packages}

    [install] = [shlex.split(step) for step in steps["RUN"] if step.startswith("uv pip install")]
    defaults = {f"${name}": value for name, value in (step.split("=") for step in steps["ARG"])}
    assert defaults[install[install.index("--torch-backend") + 1]] == "cpu"
    assert install[install.index("--constraint") + 1] in copied
    assert {"s3"} <= set(install[-1].strip(".[]").split(",")) <= set(project["optional-dependencies"])
    assert json.loads(steps["CMD"][0])[0] in project["scripts"]
    assert set(re.findall(r"selfplay-league:(\S+)", text + RAYJOB + LAUNCHER)) == {project["version"]}
