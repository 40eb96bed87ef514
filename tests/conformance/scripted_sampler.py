"""A sampler that does as it is told: see scripted.py. It uses nothing newer than the release."""

import json
import sys
import warnings

import ksdmon

OUTCOME = ("verdict", "stop_cause", "stop_message")
REPORT = (*OUTCOME, "run", "draws", "ksd")


def fields(value, names):
    return None if value is None else {name: getattr(value, name) for name in names}


def obey(run, client, caught, order):
    match order["do"]:
        case "push":
            for draw in order["draws"]:
                x = list(map(float, draw))
                run.push(x[:2], x[2:4], weight=x[4], chain=order["chain"])
        case "stop":
            return fields(run.stop, OUTCOME)
        case "warnings":
            return [str(w.message) for w in caught if w.category is ksdmon.MonitorWarning]
        case "finish":
            return fields(run.finish(), REPORT)
        case "runs":
            return [fields(report, REPORT) for report in client.runs()]
    return None


def main():
    plan = json.loads(sys.stdin.readline())
    client = ksdmon.Client(plan.pop("server"))
    settings = ksdmon.Settings(**plan.pop("settings"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run = ksdmon.Run(dimension=2, settings=settings, server=client, **plan)
        print("null", flush=True)
        for line in sys.stdin:
            print(json.dumps(obey(run, client, caught, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
