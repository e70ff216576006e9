"""Samples, context switches, and what else is said about the processors."""

from .base import check, handles
from .records import ExternalName, Rejected, Sample, Switch, Wakeup
from .stacks import Stacks

IDLE = 0


class Cpu(Stacks):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.samples, self.off_cpu_samples = [], []
        self.switches, self.wakeups, self.external_names = {}, [], {}
        self.cpu_usage, self.topology, self.pids = [], {}, {}
        self._last_switch, self._external_threads = {}, {}

    @handles("CallstackSample|CallstackSampleContextSwitch")
    def _on_sample(self, event, number, delta):
        stack, time, thread = self._payload.take(), self._switch_time(delta), self._thread(number)
        # The server keeps both kinds in one list.
        if time <= thread.sample_time:
            check(time != thread.sample_time, f"two samples of thread {number} have the same time, {time}")
            raise Rejected(f"time goes backwards in the samples of thread {number}, to {time}")
        thread.sample_time = time
        samples = self.samples if event.family == "CallstackSample" else self.off_cpu_samples
        samples.append(Sample(number, time, stack))

    @handles("ContextSwitch")
    def _on_switch(self, event, delta, old, new, cpu, reason, state, *_):
        time = self._switch_time(delta)
        running, since = self._last_switch.get(cpu, (old, 0))
        check(running == old, f"thread {old} is switched out of CPU {cpu}, where {running} was last switched in")
        check(since <= time, f"time goes backwards on CPU {cpu}, from {since} to {time}")
        self._last_switch[cpu] = new, time
        if old in self.switches:
            self._switch_out(old, time, cpu, state)
        if new != IDLE:
            self._switch_in(new, time, cpu)

    def _switch_out(self, thread, time, cpu, state):
        last = self.switches[thread][-1]
        check(last.end is None, f"thread {thread} is switched out twice")
        check(last.cpu == cpu, f"thread {thread} is switched out of CPU {cpu}, but runs on {last.cpu}")
        self.switches[thread][-1] = Switch(last.start, time, cpu, state)

    def _switch_in(self, thread, time, cpu):
        if thread in self.switches:
            end = self.switches[thread][-1].end
            check(end is not None, f"thread {thread} is switched in twice")
            check(end <= time, f"thread {thread} is switched in at {time}, before it was switched out at {end}")
        else:
            self.queries.ask("ExternalName", thread)
        self.switches.setdefault(thread, []).append(Switch(time, None, cpu, None))

    @handles("ThreadWakeup")
    def _on_wakeup(self, event, delta, thread, *_):
        self.wakeups.append(Wakeup(thread, self._switch_time(delta)))

    @handles("ExternalThreadName")
    def _on_external_thread(self, event, thread, data):
        self.queries.expect("ExternalName", thread)
        check(thread not in self._external_threads, "a reply that was not asked for: the thread is named twice")
        self._external_threads[thread] = self._text(data)

    @handles("ExternalName")
    def _on_external_process(self, event, thread, data):
        self.queries.settle("ExternalName", thread)
        check(thread in self._external_threads, "no ExternalThreadName came before it")
        self.external_names[thread] = ExternalName(self._text(data), self._external_threads[thread])

    @handles("SysTimeReport")
    def _on_cpu_usage(self, event, tick, percent):
        time = self._time(tick)
        check(not self.cpu_usage or self.cpu_usage[-1][0] <= time, "time goes backwards in the CPU usage")
        self.cpu_usage.append((time, percent))

    @handles("CpuTopology")
    def _on_topology(self, event, package, die, core, cpu):
        check(cpu not in self.topology, f"CPU {cpu} is described twice")
        self.topology[cpu] = package, die, core

    @handles("TidToPid")
    def _on_pid(self, event, thread, pid):
        self.pids.setdefault(thread, pid)
