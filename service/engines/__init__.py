"""Engines take packs of tasks from a workload, have them evaluated, and hand back the outcomes."""
