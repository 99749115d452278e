# A Ray cluster on AWS. The laptop needs boto3 and AWS credentials. Run `make wheel` first.
# Workers are spot instances, since a study survives losing them. See docs/cluster.md.
cluster_name: swarmsift
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: true  # Taking the cluster down stops the head, and keeps the studies on its disk.

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}  # The other two cores are for the driver and the MLflow writer.
    node_config:
      InstanceType: m7a.xlarge
      ImageId: UBUNTU_24_04_AMI  # Canonical's image for your region.
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 40, VolumeType: gp3, Encrypted: true}
  worker:
    min_workers: 0  # They start when a long study, or --workers, asks for more CPUs.
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: c7a.2xlarge  # One processor type throughout keeps the last bits of the scores equal.
      ImageId: UBUNTU_24_04_AMI
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

file_mounts:
  ~/swarmsift-dist: ./dist

setup_commands:
  - cloud-init status --wait; sudo apt-get update -qq && sudo apt-get install -y -qq python3-venv
  - python3 -m venv ~/swarmsift-env
  - >-
    wheel=$(ls -t ~/swarmsift-dist/*.whl | head -n 1) &&
    ~/swarmsift-env/bin/pip install --quiet --constraint ~/swarmsift-dist/constraints.txt "$wheel[cluster]" boto3 &&
    ~/swarmsift-env/bin/pip install --quiet --force-reinstall --no-deps "$wheel"
  - grep -qs swarmsift-env ~/.bashrc || echo 'export PATH="$HOME/swarmsift-env/bin:$PATH"' >> ~/.bashrc
head_setup_commands: []

# Ray's default would open the dashboard on every interface.
head_start_ray_commands:
  - >-
    pgrep -x gcs_server || (ulimit -n 65536;
    ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml)

worker_start_ray_commands:
  - pgrep -x raylet || (ulimit -n 65536; ray start --address="$RAY_HEAD_IP:6379" --disable-usage-stats)
