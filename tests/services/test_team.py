"""The team server on one test host, used from another by its name."""

import json
import shlex

from tests.support import ROOT
from tests.support.processes import wait_until

PASSWORDS = {"admin": "c0rrect-h0rse-battery", "robin": "an0ther-l0ng-secret"}
RUN = "swarmsift run iris --engine inline --model logistic --budget 3 --folds 3 --outer 2"
BROWSER = """
import json, shutil, sys
from playwright.sync_api import sync_playwright

browser = sync_playwright().start().chromium.launch(executable_path=shutil.which("chromium"))
page = browser.new_page(http_credentials={"username": sys.argv[1], "password": sys.argv[2]})
page.set_default_timeout(0)
"""
SIGN_UP = """
page.goto("http://mlflow:5000/signup")
page.fill("#username", sys.argv[3])
page.fill("#password", sys.argv[4])
with page.expect_response(lambda response: response.request.method == "POST") as sent:
    page.click("[type=submit]")
assert sent.value.status == 200
"""
LIST_RUNS = """
with page.expect_response(lambda response: response.url.endswith("runs/search")) as search:
    page.goto(sys.argv[3])
assert search.value.status == 200, search.value.text()
page.get_by_text("2 matching runs").wait_for()
print(json.dumps(page.locator("[col-id*='Run Name'] a").all_inner_texts()))
"""


def python(code, *arguments):
    return shlex.join(["python", "-c", code, *arguments])


def login(user, password=None):
    return {"MLFLOW_TRACKING_USERNAME": user, "MLFLOW_TRACKING_PASSWORD": password or PASSWORDS[user]}


def test_a_second_user_logs_registers_and_browses_from_another_machine_by_the_servers_name(lab):
    server, laptop = lab.host("mlflow"), lab.host("laptop")
    command = shlex.join(["python", f"{ROOT}/mlflow/start.py", "--host", "0.0.0.0", "--state", "team 100%25?"])
    process = server.start(command, MLFLOW_AUTH_ADMIN_PASSWORD=PASSWORDS["admin"])
    health = "sleep 1; echo > /dev/tcp/mlflow/5000 && " + python(
        "import urllib.request as web; web.urlopen('http://mlflow:5000/health')"
    )
    wait_until(lambda: process.poll() is not None or laptop.start(health).wait() == 0)
    assert "Open http://mlflow:5000" in process.output()
    laptop.environment["MLFLOW_TRACKING_URI"] = "http://mlflow:5000"

    assert "models:/iris/1" in laptop.run(f"{RUN} --out first --register iris", **login("admin"))
    laptop.run(python(BROWSER + SIGN_UP, "admin", PASSWORDS["admin"], "robin", PASSWORDS["robin"]))
    refused = laptop.run(f"{RUN} --out second --register iris", code=1, **login("robin", "a-wrong-password"))
    assert "the login is missing or wrong. Set MLFLOW_TRACKING_USERNAME" in refused
    assert "is behind" not in refused
    assert "models:/iris/2" in laptop.run("swarmsift sync second", **login("robin"))

    printed = laptop.run("swarmsift ui second", **login("robin"))
    (link,) = [line.split()[-1] for line in printed.splitlines() if line.startswith("Studies: http://mlflow:5000/")]
    listed = laptop.run(python(BROWSER + LIST_RUNS, "robin", PASSWORDS["robin"], link)).splitlines()[-1]
    assert sorted(json.loads(listed)) == ["first", "second"]
