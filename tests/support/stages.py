"""A table whose long names differ only in their middles."""

import numpy as np
import pandas as pd

STAGES = [f"Stage {stage} melanoma" for stage in ("I", "II", "III", "IV")]


def stages(columns, classes=STAGES):
    names = [f"serum marker of the visit number {number} measured at the baseline" for number in range(columns)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, columns)), columns=names)
    return table.assign(stage=pd.qcut(table.iloc[:, :3].sum(axis=1), len(classes), labels=classes).astype(str))
