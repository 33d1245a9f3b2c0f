"""Results, as the plain data that `--json` prints, worded for the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

from ddcnn.cli.output import table

Data = Mapping[str, Any]


def _lines(*parts: str | None, notes: Iterable[str] = ()) -> str:
    return "\n".join(
        [*(part for part in parts if part is not None), *(f"Note: {n}" for n in notes)]
    )


def _score(score: Data) -> str:
    return f"{score['value']:.1%} ({100 * score['low']:.0f}-{100 * score['high']:.0f})"


def evaluation(data: Data) -> str:
    rows = [["model", "per", "right", "wrong", "unknown", "F1", "training"]]
    for level, word in (
        ("per_window", "frame" if data["leaks"] else "window"),
        ("per_recording", "recording"),
    ):
        for name, result in data["results"].items():
            if level in result:
                scores = (
                    result[level]["scores"][each] for each in ("right", "wrong", "unknown", "f1")
                )
                seconds = f"{result['seconds']:.1f} s" if level == "per_window" else ""
                rows.append([name, word, *map(_score, scores), seconds])
    best = max(
        data["results"].values(), key=lambda each: each["per_window"]["scores"]["right"]["value"]
    )
    notes = [*data["caveats"], *data["findings"], *best["advice"]]
    return _lines(
        data["held_out"], "", table(rows), "95% intervals are in brackets.", "", notes=notes
    ).rstrip()


def model(data: Data) -> str:
    channels = map(
        "{} ({})".format, data["channels"], (unit or "no unit" for unit in data["units"])
    )
    facts = [
        ["Model", f"{data['model']}, from {data['recordings']} recordings in {data['data']}"],
        ["Labels", ", ".join(data["labels"])],
        ["Healthy", data["healthy"] or "none (choose one with --healthy)"],
        ["Takes", f"{data['window']:.3g} s windows at {data['sample_rate']:g} Hz or faster"],
        ["Channels", ", ".join(channels)],
        ["Needs", " and ".join(f"--{need}" for need in data["needs"])],
        ["Speeds", data["speeds"]],
    ]
    scored = ["It answers its one label or unknown."]
    if "per_window" in data:
        rows = [[b["name"], f"{b['accuracy']:.1%}", f"{b['weight']:.0%}"] for b in data["branches"]]
        scored = [table([["branch", "held-out accuracy", "weight"], *rows]), data["held_out"]]
    notes = [*data["caveats"], *data["findings"], *data.get("advice", [])]
    return _lines(table([fact for fact in facts if fact[1]]), "", *scored, notes=notes)


def diagnoses(data: list[Data]) -> str:
    done = [each for each in data if "label" in each]
    rows = [["recording", "verdict", "probability", "novelty", "windows"]]
    notes: dict[str, list[str]] = {}
    for each in done:
        shares = ", ".join(f"{share:.0%} {label}" for label, share in each["shares"].items())
        odds = "" if each["reason"] else f"{each['probabilities'][each['label']]:.0%}"
        why = f". {each['reason']}" if each["reason"] else ""
        rows.append([each["source"], each["label"], odds, f"{each['novelty']:.2f}", shares + why])
        for note in each["notes"]:
            notes.setdefault(note, []).append(each["source"])
    worded = [
        note
        if len(names) == len(done)
        else f"{note} ({', '.join(names[:5])}{', ...' * (len(names) > 5)})"
        for note, names in notes.items()
    ]
    return _lines(table(rows), notes=worded) if done else "No recording could be diagnosed."


def analysis(data: Data) -> str:
    rows = [
        ["channel", "unit", "RMS", "peak", "crest", "kurtosis", "mm/s RMS", "zone", "fault lines"]
    ]
    for each in data["channels"]:
        values = (each[name] for name in ("rms", "peak", "crest_factor", "kurtosis", "velocity"))
        lines = ", ".join(f"{line['name']} {line['height']:.1f}" for line in each["lines"])
        numbers = ("" if value is None else f"{value:.3g}" for value in values)
        rows.append([each["name"], each["unit"] or "", *numbers, each["zone"] or "", lines])
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return _lines(data["summary"], "", table(list(zip(*filled, strict=True))), notes=data["notes"])


def audit(data: Data) -> str:
    rows = [
        [label, each["recordings"], f"{each['seconds']:.1f}"]
        for label, each in data["labels"].items()
    ]
    rates = sorted({each["sample_rate"] for each in data["recordings"]})
    span = f"{rates[0]:g}" + (f" to {rates[-1]:g}" if len(rates) > 1 else "")
    return _lines(
        f"{len(data['recordings'])} recordings at {span} Hz",
        table([["label", "recordings", "seconds"], *rows]),
        None if data["findings"] else "The audit found nothing to report.",
        notes=data["findings"],
    )


def recording(data: Data) -> str:
    facts = [
        [
            "Length",
            f"{data['seconds']:.6g} s, {data['samples']} samples at {data['sample_rate']:g} Hz",
        ],
        ["Start", data["start_time"]],
        ["Gaps", data["gaps"]],
        ["Speed", data["rpm"] and f"{data['rpm']:g} rpm"],
    ]
    rows = [[c["name"], c["unit"] or "none", c["lowest"], c["highest"]] for c in data["channels"]]
    channels = table([["channel", "unit", "lowest", "highest"], *rows])
    return _lines(table([fact for fact in facts if fact[1]]), "", channels, notes=data["notes"])
