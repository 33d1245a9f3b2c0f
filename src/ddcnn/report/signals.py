"""Figures of recordings and of the verdicts on them."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from ddcnn.dsp.envelope import HARMONICS, PAD
from ddcnn.report.canvas import COLOURS, GOOD, GREY, INK, brief, canvas, figure

if TYPE_CHECKING:
    from ddcnn.analysis import Channel
    from ddcnn.model import Diagnosis, Model
    from ddcnn.model.evidence import Evidence


def _peaks(x: np.ndarray, y: np.ndarray, points: int = 1500) -> tuple[np.ndarray, np.ndarray]:
    """Thin a line to its local maxima, so that no peak is lost."""
    firsts = np.arange(0, len(x), -(-len(x) // points))
    return x[firsts], np.maximum.reduceat(y, firsts)


def _colour(model: "Model", label: str) -> str:
    if label not in model.labels:
        return GREY
    faults = [each for each in model.labels if each != model.normal]
    return COLOURS[(faults.index(label) + 1) % len(COLOURS)] if label in faults else GOOD


@figure
def spectra(model: "Model", evidence: "Evidence") -> Figure:
    """The recording against the labels, on the channel that matters most."""
    channel = evidence.bands[0].channel if evidence.bands else model.layout.channels[0]
    page = canvas(3.1)
    axes, lines = page.subplots(), []
    for colour, levels in [
        *((_colour(model, label), each) for label, each in evidence.references.items()),
        (INK, evidence.spectrum),
    ]:
        lines += axes.plot(
            evidence.frequencies, levels[model.layout.channels.index(channel)], colour
        )
    for band in evidence.bands:
        axes.axvspan(band.low, band.high, color="#ffd43b", alpha=0.35, linewidth=0)
    names = [
        *(f"{brief(label, 30)} in training" for label in evidence.references),
        "this recording",
    ]
    page.legend(lines, names, loc="outside upper right", ncols=4)
    axes.set(
        xlabel="Hz",
        ylabel=f"Channel {brief(channel, 30)}, dB/Hz",
        xlim=(0, model.layout.sample_rate / 2),
    )
    return page


@figure
def timeline(model: "Model", diagnosis: "Diagnosis") -> Figure:
    rows = list(diagnosis.shares)[:12]  # the commonest
    page = canvas(1.9 + 0.25 * len(rows))
    verdicts, novelty = page.subplots(2, sharex=True, height_ratios=[0.3 * len(rows) + 0.1, 1])
    starts = np.array([window.start for window in diagnosis.windows])
    said = np.array([window.label for window in diagnosis.windows], object)
    end = starts[-1] + model.layout.window
    for row, label in enumerate(rows):
        times, shown = _peaks(starts, said == label, 300)
        edges = np.append(times, end)[np.flatnonzero(np.diff(shown, prepend=False, append=False))]
        spans = list(zip(edges[::2], edges[1::2] - edges[::2], strict=True))
        verdicts.broken_barh(spans, (row - 0.35, 0.7), color=_colour(model, label), zorder=3)
    verdicts.set_yticks(range(len(rows)), [brief(label, 30) for label in rows])
    times, values = _peaks(starts, np.array([window.novelty for window in diagnosis.windows]))
    novelty.stairs(values, np.append(times, end), baseline=None, color=INK)
    novelty.axhline(1, color=COLOURS[1], linestyle="--")
    novelty.set(
        xlabel="Seconds", ylabel="Novelty", ylim=(0, 1.15 * max(1, values.max())), xlim=(0, end)
    )
    return page


@figure
def first_look(channel: "Channel", seconds: float, sample_rate: float) -> Figure:
    page, curves, unit = canvas(6), channel.curves, brief(channel.unit or "no unit", 30)
    (wave, spectrum), (gram, envelope) = page.subplots(2, 2)
    times = np.linspace(0, seconds, curves.waveform.shape[1])
    wave.fill_between(times, *curves.waveform, color=COLOURS[0], linewidth=0.5, rasterized=True)
    wave.set(title="Waveform", xlabel="Seconds", ylabel=unit, xlim=(0, seconds))
    hertz = curves.resolution * np.arange(len(curves.power))
    spectrum.semilogy(*_peaks(hertz[1:], np.sqrt(curves.power[1:]) + 1e-15), linewidth=0.6)
    spectrum.yaxis.set_major_formatter("{x:g}")
    spectrum.yaxis.set_minor_formatter("")
    spectrum.axvspan(*channel.band, color="#ffd43b", alpha=0.25, linewidth=0)
    spectrum.set(title="Spectrum", xlabel="Hz", ylabel=f"RMS, {unit}", xlim=(0, hertz[-1]))
    shown = gram.imshow(
        curves.spectrogram.T,
        origin="lower",
        aspect="auto",
        extent=(0, seconds, 0, sample_rate / 2),
        vmin=curves.spectrogram.max() - 60,
    )
    page.colorbar(shown, ax=gram, label="dB")
    gram.set(title="Spectrogram", xlabel="Seconds", ylabel="Hz")
    gram.grid(False)
    _envelope(envelope, channel)
    return page


def _envelope(axes: Any, channel: "Channel") -> None:
    values = channel.curves.envelope
    hertz = channel.curves.resolution / PAD * np.arange(len(values))
    top = min(hertz[-1], 3.4 * max((line.frequency for line in channel.lines), default=300))
    hertz, values = _peaks(hertz[hertz <= top], np.sqrt(values[hertz <= top]))
    axes.plot(hertz, values, color=INK, linewidth=0.7, zorder=3)
    for colour, line in zip(
        COLOURS, sorted(channel.lines, key=lambda line: line.name), strict=False
    ):
        style = "-" if line.name == channel.fault else ":"
        axes.vlines(
            line.frequency * HARMONICS,
            0,
            1.1 * values.max(),
            colour,
            style,
            label=line.name,
            alpha=0.7,
        )
    if channel.lines:
        axes.legend(ncols=4, loc="upper center", fontsize=8, columnspacing=1, handlelength=1.2)
    title = f"Envelope spectrum, {channel.band[0]:,.0f} to {channel.band[1]:,.0f} Hz"
    axes.set(title=title, xlabel="Hz", ylabel="Times the noise floor", xlim=(0, top))
    axes.set_ylim(0, 1.25 * values.max() + 1e-9)
