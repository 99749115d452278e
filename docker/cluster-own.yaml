# A Ray cluster on Linux machines that you reach over ssh. Each needs rsync, and the same
# Python (3.11 or later, with venv) as `python3`. Run `make wheel` first. See docs/cluster.md.
cluster_name: swarmsift

provider:
  type: local
  head_ip: HEAD_IP
  worker_ips: [WORKER_IP]

auth:
  ssh_user: USER
  # Ray copies this key to the head, which uses it to reach the workers. Make one for the purpose.
  ssh_private_key: ~/.ssh/swarmsift

file_mounts:
  ~/swarmsift-dist: ./dist

setup_commands:
  - python3 -m venv ~/swarmsift-env
  - >-
    wheel=$(ls -t ~/swarmsift-dist/*.whl | head -n 1) &&
    ~/swarmsift-env/bin/pip install --quiet --constraint ~/swarmsift-dist/constraints.txt "$wheel[cluster]" &&
    ~/swarmsift-env/bin/pip install --quiet --force-reinstall --no-deps "$wheel"
  - grep -qs swarmsift-env ~/.bashrc || echo 'export PATH="$HOME/swarmsift-env/bin:$PATH"' >> ~/.bashrc

# Ray's defaults begin with `ray stop`, which would end any other Ray on these machines.
# A node takes the address that ssh reached it on, since the autoscaler knows it by that one.
head_start_ray_commands:
  - >-
    pgrep -u "$(id -u)" -x gcs_server ||
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --disable-usage-stats
    --node-ip-address="$(echo "$SSH_CONNECTION" | cut -d ' ' -f 3)"
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - >-
    pgrep -u "$(id -u)" -x raylet ||
    ray start --address="$RAY_HEAD_IP:6379" --disable-usage-stats
    --node-ip-address="$(echo "$SSH_CONNECTION" | cut -d ' ' -f 3)"
