"""One HTML file that needs nothing else: it has no script, and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files

from ramify.files.writing.page import PAGE_END, page_start
from ramify.plurals import counted
from ramify.teams.motion.recording import UNKNOWN, Recording, kind_of
from ramify.teams.motion.report.drawing import distributions, signal
from ramify.teams.motion.results import LOW_CONFIDENCE, Labelling, Segment
from ramify.teams.motion.wording import duration

_HUES = (212, 28, 145, 340, 265, 48, 185, 5, 95, 300)
_SENSORS_DRAWN = 2
_CLOSE_UP_SECONDS = 5.0
_MOST_CLOSE_UPS = 500
_KEY = (
    "Choose a segment to see why it has its name. In each figure a box holds the middle half of an "
    "activity's examples, its whiskers reach from the 10th to the 90th percentile, and the upright line is "
    "this segment. "
    'Signals show the <b class="x">x</b>, <b class="y">y</b> and <b class="z">z</b> axes. '
    "Hatched segments have low confidence."
)


def page(labelling: Labelling, recordings: Sequence[Recording]) -> Iterator[str]:
    segments, totals = labelling.segments, labelling.seconds_by_activity()
    others = {name for segment in segments for one in segment.evidence for name in one.candidates}
    names = [*(name for name in totals if name != UNKNOWN), *sorted(others - set(totals))]
    classes = {UNKNOWN: "unknown"} | {name: f"a{at}" for at, name in enumerate(names)}
    colours = "".join(
        f".a{at}{{--colour:hsl({_HUES[at % len(_HUES)]} 62% {(52, 36, 70)[at // len(_HUES) % 3]}%)}}"
        for at in range(len(names))
    )
    style = (files(__package__) / "style.css").read_text("utf-8")
    yield page_start("Activities", style + colours) + '<h1>Activities</h1><ul class="legend">'
    for name, seconds in totals.items():
        yield f'<li><i class="{classes[name]}"></i>{escape(name)} <span>{duration(seconds)}</span></li>'
    yield f'</ul><p class="key">{_KEY}</p>'
    yield from (f'<p class="warning">{escape(warning)}</p>' for warning in labelling.warnings)
    by_recording: defaultdict[str, dict[int, Segment]] = defaultdict(dict)
    for number, segment in enumerate(segments):
        by_recording[segment.recording][number] = segment
    for recording in recordings:
        yield from _recording(recording, by_recording[recording.name], classes)
    yield PAGE_END


def _recording(
    recording: Recording, segments: Mapping[int, Segment], classes: Mapping[str, str]
) -> Iterator[str]:
    start, end = min(one.start for one in segments.values()), max(one.end for one in segments.values())
    facts = f"{duration(end - start)}, {counted(len(segments), 'segment')}"
    yield f'<section><h2>{escape(recording.name)} <span>{facts}</span></h2><div class="timeline">'
    for number, segment in segments.items():
        left, width = (
            100 * seconds / (end - start or 1)
            for seconds in (segment.start - start, segment.end - segment.start)
        )
        yield (
            f'<a href="#s{number}" class="{_classes(segment, classes)}" tabindex="-1" '
            f'style="left:{left:.3f}%;width:{width:.3f}%" title="{escape(segment.activity)}, '
            f'{_when(segment)}">'
            f"{escape(segment.activity) if width > 4 else ''}</a>"
        )
    yield "</div>"
    sensors = sorted(recording.tracks, key=lambda name: kind_of(name) == "gyro")[:_SENSORS_DRAWN]
    columns = int(min(500, max(100, 2 * (end - start))))
    for name in sensors:
        yield _plot(recording, name, start, end, columns)
    ticks = (f"<span>{_tick(recording, start + (end - start) * at / 4)}</span>" for at in range(5))
    yield f'<div class="ticks">{"".join(ticks)}</div>'
    for number, segment in segments.items():
        is_worth_drawing = len(segments) <= _MOST_CLOSE_UPS or segment.confidence < LOW_CONFIDENCE
        close_up = _close_up(recording, sensors[0], segment) if is_worth_drawing else ""
        yield _decision(number, segment, classes, close_up)
    yield "</section>"


def _decision(number: int, segment: Segment, classes: Mapping[str, str], close_up: str) -> str:
    nearest = "; ".join(
        f"{one.activity} ({one.recording}, {one.start:.1f} s)" for one in segment.neighbours[:3]
    )
    return (
        f'<details><summary><i class="{_classes(segment, classes)}"></i><b>{escape(segment.activity)}</b>'
        f"<span>{_when(segment)}</span><span>{_sureness(segment)}</span><span>{segment.decided_by}</span>"
        f'</summary><div id="s{number}"><p>{escape(segment.explanation)}</p><div class="figures">'
        f"{''.join(distributions(one, classes) for one in segment.evidence)}</div>{close_up}"
        f'<p class="key">{"Nearest examples: " * bool(nearest)}{escape(nearest)}</p></div></details>'
    )


def _close_up(recording: Recording, sensor: str, segment: Segment) -> str:
    seconds = min(segment.end - segment.start, _CLOSE_UP_SECONDS)
    start = (segment.start + segment.end - seconds) / 2
    return _plot(recording, sensor, start, start + seconds, 125, f", the middle {seconds:.1f} s")


def _plot(recording: Recording, sensor: str, start: float, end: float, columns: int, remark: str = "") -> str:
    drawn = signal(
        recording.tracks[sensor], start, end, columns, "rad/s" if kind_of(sensor) == "gyro" else "m/s²"
    )
    return f'<div class="plot"><span>{escape(sensor)}{remark}</span>{drawn}</div>'


def _classes(segment: Segment, classes: Mapping[str, str]) -> str:
    return classes[segment.activity] + " unsure" * (segment.confidence < LOW_CONFIDENCE)


def _sureness(segment: Segment) -> str:
    if segment.activity == UNKNOWN:
        return f"closest: {escape(segment.runner_up or 'none')}"
    return f"confidence {segment.confidence:.2f}"


def _when(segment: Segment) -> str:
    if segment.start_time and segment.end_time:
        return f"{segment.start_time:%H:%M:%S} to {segment.end_time:%H:%M:%S %Z}".strip()
    return f"{segment.start:,.1f} to {segment.end:,.1f} s"


def _tick(recording: Recording, seconds: float) -> str:
    clock = recording.clock_at(seconds)
    return f"{clock:%H:%M:%S}" if clock else f"{seconds:,.0f} s"
