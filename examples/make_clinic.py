"""Writes the tutorials' files into the working directory. The patients are made up.

clinic.csv    600 visits of 400 patients, as a hospital's system might export them
partner.csv   300 other patients, from a hospital with an older population
prices.csv    what each test costs
"""

from pathlib import Path

import numpy as np
import pandas as pd

# The mean and spread of each test. Only those in `risk_of` have a bearing on the outcome.
TESTS = {
    "creatinine": (1.2, 0.3),
    "albumin": (3.9, 0.5),
    "haemoglobin": (13, 1.6),
    "sodium": (139, 3),
    "potassium": (4.3, 0.4),
    "glucose": (110, 20),
    "cholesterol": (200, 35),
    "heart rate": (78, 12),
    "ejection fraction": (50, 9),
    "wall thickness": (11, 1.5),
}
PRICES = """\
name,cost,columns
blood test,15,"creatinine, urea, albumin, haemoglobin, sodium, potassium, glucose, cholesterol"
ultrasound,120,"ejection fraction, wall thickness"
"""


def risk_of(table):
    log_odds = (
        -1.6
        + 0.06 * (table["age"] - 65)
        + 1.0 * (table["smoker"] == "yes")
        + 3.5 * (table["creatinine"] - 1.2)
        - 1.6 * (table["albumin"] - 3.9)
        - 0.07 * (table["ejection fraction"] - 50)
    )
    return 1 / (1 + np.exp(-log_odds))


def visits(rng, patients, returning, mean_age, first_id):
    """The first `returning` patients come twice, with much the same measurements."""
    people = pd.DataFrame({"patient_id": [f"P{first_id + number:04}" for number in range(patients)]})
    people["age"] = rng.normal(mean_age, 10, patients).round().astype(int)
    people["sex"] = rng.choice(["female", "male"], patients)
    people["smoker"] = rng.choice(["no", "yes"], patients, p=[0.7, 0.3])
    for name, (mean, spread) in TESTS.items():
        people[name] = rng.normal(mean, spread, patients)
    table = pd.concat([people, people[:returning]], ignore_index=True)
    for name, (_, spread) in TESTS.items():
        table[name] = (table[name] + rng.normal(0, spread / 3, len(table))).round(2 if spread < 1 else 1)
    table["urea"] = (30 * table["creatinine"] + rng.normal(0, 5, len(table))).round(1)
    readmitted = rng.random(len(table)) < risk_of(table)
    table["days in hospital"] = np.where(readmitted, rng.integers(1, 15, len(table)), 0)  # Known only afterwards.
    table["readmitted"] = np.where(readmitted, "yes", "no")
    return table.sample(frac=1, random_state=rng)


def as_exported(rng, table):
    """With a title, semicolons, decimal commas, units, stray spellings and three marks for a gap."""
    cells = table.astype(str).replace(r"\.", ",", regex=True)

    def some(share):
        return rng.random(len(cells)) < share

    cells["ejection fraction"] += " %"
    cells["smoker"] = cells["smoker"].mask(some(0.1), cells["smoker"].str.title())
    cells["albumin"] = cells["albumin"].mask(some(0.05), "n/a")
    cells["glucose"] = cells["glucose"].mask(some(0.1), "")
    cells["heart rate"] = cells["heart rate"].mask(some(0.04), "-999")
    cells.loc[cells.index[6], "creatinine"] = "haemolysed"
    return "Heart clinic, export of all visits\n\n" + cells.to_csv(sep=";", index=False)


rng = np.random.default_rng(0)
clinic = visits(rng, patients=400, returning=200, mean_age=65, first_id=1)
partner = visits(rng, patients=300, returning=0, mean_age=72, first_id=5001)
Path("clinic.csv").write_text(as_exported(rng, clinic))
partner.drop(columns="days in hospital").to_csv("partner.csv", index=False)
Path("prices.csv").write_text(PRICES)
print("Wrote clinic.csv, partner.csv and prices.csv.")
