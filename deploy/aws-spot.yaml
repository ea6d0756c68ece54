# For Ray's cluster launcher: an on-demand head, and up to 64 spot CPUs.
# Replace BUCKET, and REGISTRY with your ECR registry in this region. Replace AMI with the current Ubuntu 24.04
# image that has Docker and the AWS CLI, since the launcher's default is Ubuntu 18.04. This prints its id:
#   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text --name /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
# Create the two instance profiles that are named below, then:
#   ray up deploy/aws-spot.yaml
#   ray dashboard deploy/aws-spot.yaml
#   selfplay submit connect-four-cluster cluster.start_timeout=15m --address http://127.0.0.1:8265 --out s3://BUCKET/runs/four
cluster_name: selfplay
max_workers: 8
idle_timeout_minutes: 5
auth_mode: token  # `ray up` copies this machine's token to the nodes

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu
docker:
  image: REGISTRY/selfplay-league:0.1.0
  container_name: selfplay
  run_options: ["--ulimit nofile=65536:65536"]
initialization_commands:  # on each machine, before it pulls the image
  - aws ecr get-login-password --region us-west-2 | docker login --username AWS --password-stdin REGISTRY

head_node_type: head
available_node_types:
  head:  # runs the driver and the learner
    resources: {CPU: 4}  # for its shards; the other cores are left to the driver and to Ray
    node_config:
      InstanceType: c6i.2xlarge
      ImageId: &image AMI
      # It must pull from ECR, write to BUCKET, manage EC2 instances, and pass the workers' role (iam:PassRole).
      IamInstanceProfile: {Name: selfplay-head}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  spot:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8}
    labels: {ray.io/market-type: spot}  # learner actors avoid nodes with this label
    node_config:
      InstanceType: c6i.2xlarge
      ImageId: *image
      IamInstanceProfile: {Name: selfplay-worker}  # it must pull from ECR
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

# The image has everything, and the launcher's own setup would install another Ray.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
