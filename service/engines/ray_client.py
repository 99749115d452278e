"""Ray Client runs Tune's loop on the cluster, far from the journal that it has to write."""

import sys

from swarmsift.errors import InputError
from swarmsift.settings import RunSettings


def refuse_ray_client(settings: RunSettings) -> None:
    client = sys.modules.get("ray.util.client")  # A session that is open has imported it.
    if settings.engine == "tune" and client and client.ray.is_connected():
        raise InputError(
            "A Ray Client session (ray://) is open, and a search cannot run through one. Run this program on the "
            "cluster with `ray job submit`. To search on this machine, call ray.shutdown() first, or say "
            'engine="inline" to a study and no address to SiftSearchCV.'
        )
