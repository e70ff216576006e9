"""Why tests are skipped under qemu-user. Each is named by the start of its id, without "test_" and ".py"."""

import os

CANNOT_RUN = {
    "qemu-user has no ptrace": """
        allocators::attaching
        attach zones::gdb_sees header::attaching header::an_agent_that_comes_later sampled_heap::each_attach
        module_names::attach releases::each_call disk::an_attach losses::no_socket_stays_when_an""",
    "qemu-user has no perf events": """
        cpu::the_rate_follows_the_option[5000] faults::samples_that_find_no_room tracy::many_threads_at_one_lock""",
    "qemu-user has no seccomp": """
        confinement::without_perf confinement::a_forced_perf doctor::forbidden_perf stress::stress[seccomp_layers]
        confinement::a_scan_for_leaks_makes tracy::without_perf_events confinement::without_wiping
        confinement::the_posix_timer_of
        leaks::a_vast_shared leaks::a_process_that_was_not_scanned_is_never_clean[no-""",
    "qemu-user has no robust mutexes": """
        stress::stress[mutex_kinds] stress::stress[many_threads] header::an_open_zone_does_not_outlast
        leaks::the_lost_bytes_are_the_true_ones[dead_threads]
        leaks::other_allocators_lose_the_same[dead_threads]""",
    "qemu-user has no vDSO and no execveat": """
        cpu::the_vdso tree::the_child_is_recorded_apart[execveat""",
    "qemu-user has no child that shares memory, or that ends without a signal": """
        stress::stress[shared_memory_child] stress::stress[vfork_spawn] leaks::children_that_borrow
        ctl::under_a_bare drop_in::by_itself drop_in::loaded_by_dlopen drop_in::an_installed
        tracy_connections::without_the_launcher command_line::a_bare_preload losses::under_a_bare
        disk::the_warning_comes_at_once_and_once[preload] streams::a_pipe_that_is_stdout_and_stderr_ends[preload]
        streams::a_socket_that_is_stderr_ends[preload] streams::stdin_a_lock_a_listener_and_a_pipe_are_let_go[pre""",
    "qemu-user has a thread, memory and signals of its own": """
        stress::stress[count_self] stress::stress[unshare_user] stress::stress[low_limits]
        stress::stress[own_rt_signals] stress::stress[raw_signals] launcher::each_signal_arrives
        confinement::a_child_with_no_memory leaks::a_process_that_was_not_scanned_is_never_clean[unseen
        confinement::the_first_process crashes::the_core cpu::system_time faults::a_stopped_collector_loses
        losses::a_collector_that_runs_out losses::a_large_collector kernel_limits read_only""",
    "/proc shows qemu-user's own system calls, and no script's name": """
        locks::a_wait_behind locks::less_plain locks::a_recursive tree::a_script_is_selected
        check_gates::a_chosen_shell_script check_gates::a_script_""",
    "qemu-user shows no mappings once the first thread has ended": """
        leaks::the_lost_bytes_are_the_true_ones[main_ends_first]
        leaks::the_lost_bytes_are_the_true_ones[stale_on_ended_main]""",
    "/proc has qemu-user's own smaps, and only a program that can open /proc is shown its mappings": """
        leaks::the_lost_bytes_are_the_true_ones[in_absent leaks::the_lost_bytes_are_the_true_ones[in_protected
        leaks::a_process_is_scanned_however_it_is_confined_and_ends[thread""",
    "under qemu-user, vfork() is a fork, whose child is an entry of its own": """
        crashes::a_childs_crash tree::scripts_and_each_exec report::the_processes_view""",
    "qemu-user gives no address out twice": """
        unwind::libraries_that_follow tracy::addresses_that_are_used""",
    "the namespace has one user": """
        confinement::a_child_that_drops confinement::a_user_who cpu::a_known_split ctl::only_the_owner
        tree::a_setuid privacy::another_user tracy::threads_are_on_a_cpu tracy_connections::another_user
        module_names::a_library_that_is_gone
        zone_socket::another_user privacy_outputs::only_the_captures_own_group""",
    "it takes programs or libraries that are here only for this machine's processor": """
        cpu::gprof allocator_apis allocators::a_prefixed allocators::pauses allocators::the_peak
        allocators::a_jemalloc_with_any
        sites::containers sites::glib sites::the_standard_library sites::rust sites::the_allocation_wrappers
        names::a_region names::a_function_that_must names::fortran names::rust names_round_trip
        real_ workloads benchmarks check_harnesses install packaging readme confinement::a_program_in_another_root
        confinement::a_child_with_another hooking::rust hooking::the_counts_are_uftraces
        hooking::a_library_that_is_loaded leaks::valgrind faults::a_library_replaced leaks::real_programs
        drop_in::the_cpp_api drop_in::the_same_as drop_in::a_program_with_tracy_hpp symbolize_names::rust
        symbolize_agreement::rust symbolize_agreement::glibc symbolize_debug_files::rust
        check_inlined::rust check_inlined::an_export check_identity::a_harness check_gates::a_test_whose_functions
        symbolize_debug_files::debuginfod check_gates::a_test_that_went_unrecorded check_gates::a_program_of_the_system
        tracy::a_process_goes_on tracy_viewer::tracys_own zone_socket::the_example starting::a_program_for_musl
        starting::programs_run_under_gvisor""",
    "it expects a program to start, and to be sampled, on time": """
        puffin::without_frames tracy::each_version_live""",
    "it takes many minutes under an emulator": """
        scale page own_leaks hooking::a_workload unit::unit[test_growth]""",
}

# With LIMPET_EMULATE_ALL these run too, as in `scripts/soak arm64`.
LEFT_TO_SOAK = {
    "it is slow under an emulator, and tests no code that differs by processor": """
        check_ command_line ctl diff exports growth leak_reports privacy puffin ranges report sampled_heap symbol_cache
        symbolize_damage symbolize_debug_files symbolize_agreement tracy zone_socket leaks::other_allocators
        faults::garbage faults::max_size zones::min_zone confinement::more_processes
        symbolize_names::cpp symbolize_names::discarded doctor drop_in pools tree::the_child_is_recorded_apart[exec
        disk losses streams leaks::no_tunable""",
}


def reason_to_skip(node_id):
    name = node_id.partition("/test_")[2].replace(".py::test_", "::", 1)
    for table in CANNOT_RUN, {} if os.environ.get("LIMPET_EMULATE_ALL") else LEFT_TO_SOAK:
        for reason, starts in table.items():
            if name.startswith(tuple(starts.split())):
                return reason
    return None
