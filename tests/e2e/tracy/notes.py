"""What a program says about itself: messages, plots, frames, and its crash."""

import math
from dataclasses import dataclass, field

from .base import check, color_of, handles
from .names import Names, check_key
from .protocol import ON_DEMAND
from .records import Crash, Message, Plot

MAIN_FRAMES = "Frame"
HIGHEST_SEVERITY, HIGHEST_SOURCE, HIGHEST_PLOT_FORMAT = 5, 1, 3


@dataclass
class Series:
    """A plot or a set of frames, under one key."""

    name: str = None
    items: list = field(default_factory=list)
    format: int = 0
    is_continuous: bool = None
    time: int = 0


def by_name(series_by_key):
    """Series of one name are shown as one. Those whose name has not come are not shown."""
    groups = {}
    for series in series_by_key.values():
        if series.name is not None:
            groups.setdefault(series.name, []).append(series)
    return groups


class Notes(Names):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.messages, self.app_info, self.crash, self.frame_images = [], [], None, {}
        self._series = {"PlotName": {}, "FrameName": {}}
        self._image = self._slot("a frame's image")

    def _begin(self):
        super()._begin()
        # The server starts the main set with marks of its own, which no later one may precede.
        last_seed = self._time(self.welcome.current_time or self.welcome.init_end)
        self._series["FrameName"][0] = Series(MAIN_FRAMES, is_continuous=True, time=last_seed)

    @property
    def plots(self):
        """Each plot's points, as (time, value) in order of time, and its format."""
        return {
            name: Plot(sorted((point for each in group for point in each.items), key=lambda p: p[0]), group[0].format)
            for name, group in by_name(self._series["PlotName"]).items()
        }

    @property
    def frames(self):
        """The times of the marks that were sent. In a set of starts and ends, the two alternate."""
        groups = by_name(self._series["FrameName"])
        times = {name: sorted(time for each in group for time in each.items) for name, group in groups.items()}
        return {name: marks for name, marks in times.items() if marks}

    def _series_for(self, query, key):
        if key not in self._series[query]:
            check_key(key)
            self._series[query][key] = Series()
            self.queries.ask(query, key)
        return self._series[query][key]

    @handles("PlotName|FrameName")
    def _on_series_name(self, event, key, data):
        self.queries.settle(event.name, key)
        series = self._series[event.name][key]
        series.name = self._define(key, data)
        namesakes = [each for its_key, each in self._series[event.name].items() if its_key and each.name == series.name]
        check(len({each.is_continuous for each in namesakes}) == 1, "sets of frames of both kinds have one name")

    @handles("PlotData.*")
    def _on_plot_point(self, event, key, delta, value):
        check(math.isfinite(value), f"a plot value of {value}, which would shift the thread's later times")
        self._series_for("PlotName", key).items.append((self._thread_time(delta), value))

    @handles("PlotConfig")
    def _on_plot_config(self, event, key, number_format, *_):
        check(number_format <= HIGHEST_PLOT_FORMAT, f"{number_format} is not a plot format")
        self._series_for("PlotName", key).format = number_format

    @handles("FrameMarkMsg.*")
    def _on_frame_mark(self, event, tick, key):
        is_continuous, is_end = event.name == "FrameMarkMsg", event.name == "FrameMarkMsgEnd"
        if is_end and key not in self._series["FrameName"]:
            is_forgiven = self.dialect.can_forgive_frame_end and self.welcome.flags & ON_DEMAND
            return check(is_forgiven, "the end of a frame in a set that was never started")
        series, time = self._series_for("FrameName", key), self._time(tick)
        check(series.is_continuous in (None, is_continuous), "one set of frames has both plain marks and starts")
        if not is_continuous:
            check(len(series.items) % 2 == is_end, f"a frame is {'ended' if is_end else 'started'} twice")
        check(series.time <= time, f"time goes backwards in a set of frames, from {series.time} to {time}")
        series.is_continuous, series.time = is_continuous, time
        series.items.append(time)

    @handles("FrameImageData")
    def _on_image_data(self, event, key, data):
        self._image.put(data)

    @handles("FrameImage")
    def _on_image(self, event, frame, width, height, flip):
        data = self._image.take()
        is_whole = width % 4 == 0 and height % 4 == 0 and len(data) == width * height // 2
        check(is_whole, f"{len(data)} bytes are not an image of {width} by {height}")
        if self.welcome.flags & ON_DEMAND and frame <= self.welcome.frames_elapsed:
            return
        check(frame not in self.frame_images, f"two images for frame {frame}")
        self.frame_images[frame] = width, height, data

    def _add_message(self, event, tick, color, meta):
        thread, time = self._current(), self._time(tick)
        check(time > thread.message_time, f"a message at {time} is not later than its thread's last one")
        thread.message_time = time
        message = Message(thread.number, time, None, thread.next_stack.take() if event.has_stack else ())
        if color:
            message.color = color_of(color[0])
        if meta is not None:
            check(meta >> 4 <= HIGHEST_SEVERITY and meta & 15 <= HIGHEST_SOURCE, f"{meta:#x} is no message's meta")
            message.severity = meta >> 4
        self.messages.append(message)
        return message

    @handles("Message(Color)?(Callstack)?")
    def _on_message(self, event, tick, *fields):
        *color, meta = fields
        self._add_message(event, tick, color, meta).text = self._first_string.take()

    @handles("MessageLiteral.*")
    def _on_literal_message(self, event, tick, *fields):
        *color, text = fields
        key, meta = divmod(text, 256) if self.dialect.has_message_meta else (text, None)
        self._resolve(key, self._add_message(event, tick, color, meta), "text")

    @handles("MessageAppInfo")
    def _on_app_info(self, event, tick):
        self._time(tick)
        self.app_info.append(self._first_string.take())

    @handles("CrashReport")
    def _on_crash_report(self, event, tick, key):
        thread = self._current()
        stack = thread.next_stack.take() if thread.next_stack.item else ()
        self.crash = Crash(thread.number, self._time(tick), None, stack)
        self._resolve(key, self.crash, "text")
