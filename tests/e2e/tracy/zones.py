"""Zones, the fibers that they may run on, and sections."""

from .base import check, color_of, handles
from .records import Rejected, Section, Zone
from .stacks import Stacks

FIRST_FIBER = 1 << 32


class Zones(Stacks):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.zones, self.sections, self.section_categories = [], [], {}
        self._fibers, self._half_sections = {}, {}

    @handles("ZoneBegin.*")
    def _on_zone_begin(self, event, delta, key=None):
        thread, start = self._current(), self._thread_time(delta)
        if start < thread.zone_time:
            raise Rejected(f"zones out of order: one begins at {start}, after a begin or end at {thread.zone_time}")
        stack = thread.next_stack.take() if event.has_stack else ()
        zone = Zone(self._location_for(event, key), thread.number, start, len(thread.open_zones), stack)
        self.zones.append(zone)
        thread.open_zones.append(zone)
        thread.open_checks.append(thread.next_check)
        thread.zone_time, thread.next_check = start, 0

    def _innermost(self, thread):
        check(thread.open_zones, "no zone is open")
        if thread.next_check != thread.open_checks[-1]:
            raise Rejected(f"the validation id is {thread.next_check}, but the zone's is {thread.open_checks[-1]}")
        thread.next_check = 0
        return thread.open_zones[-1]

    @handles("ZoneEnd")
    def _on_zone_end(self, event, delta):
        thread = self._current()
        zone, end = self._innermost(thread), self._thread_time(delta)
        if end < thread.zone_time:
            check(end >= zone.start, f"a zone ends at {end}, before it begins at {zone.start}")
            raise Rejected(f"zones not nested in time: one ends at {end}, and its child at {thread.zone_time}")
        zone.end = thread.zone_time = end
        thread.open_zones.pop()
        thread.open_checks.pop()

    @handles("ZoneValidation")
    def _on_zone_validation(self, event, number):
        self._current().next_check = number

    @handles("ZoneText")
    def _on_zone_text(self, event):
        zone, text = self._innermost(self._current()), self._first_string.take()
        zone.text = text if zone.text is None else f"{zone.text}\n{text}"

    @handles("ZoneName")
    def _on_zone_name(self, event):
        self._innermost(self._current()).own_name = self._first_string.take()

    @handles("ZoneValue")
    def _on_zone_value(self, event, value):
        self._innermost(self._current()).values.append(value)

    @handles("ZoneColor")
    def _on_zone_color(self, event, color):
        self._innermost(self._current()).color = color_of(color)

    @handles("FiberEnter")
    def _on_fiber_enter(self, event, delta, key, thread, group):
        self._thread_time(delta)
        if key not in self._fibers:
            self._fibers[key] = self._add_thread(FIRST_FIBER + len(self._fibers), "FiberName", key)
        self._thread(thread).fiber = self._fibers[key]

    @handles("FiberLeave")
    def _on_fiber_leave(self, event, delta, thread):
        self._thread_time(delta)
        check(self._thread(thread).fiber, f"thread {thread} is not in a fiber")
        self._thread(thread).fiber = None

    @handles("SectionEnter|SectionLeave")
    def _on_section(self, event, delta, number, category=None):
        """The two ends may come from different threads, and so in either order."""
        time, section = self._thread_time(delta), self._half_sections.setdefault(number, Section())
        if event.name == "SectionEnter":
            check(section.start is None, f"section {number} is entered twice")
            section.text, section.category, section.start = self._first_string.take(), category, time
            self.sections.append(section)
        else:
            check(section.end is None, f"section {number} is left twice")
            section.end = time
        if section.start is not None and section.end is not None:
            check(section.start <= section.end, f"section {number} ends before it begins")
            del self._half_sections[number]

    @handles("SectionSetup")
    def _on_section_setup(self, event, category):
        self.section_categories[category] = self._first_string.take()
