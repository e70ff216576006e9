#include "cli/doctor.h"

#include "base/memory.h"
#include "base/windows/processes.h"
#include "profiler/capture/file.h"

const char lp_cure_for_no_lines[] = "build with a PDB, and keep that beside the program or pass --debug-dir";
const char lp_cure_for_no_clock[] = "use a processor whose cycle counter is invariant";
const char lp_cure_for_failed_trial[] = "let limpet.exe load its DLL into programs, if security software forbids that";

/* Records a command prompt that does nothing. */
int lp_doctor_begin_trial(const char *limpet) {
    struct lp_capture_output output;
    int reader;
    struct lp_error *error = lp_capture_output_open_nameless(&output, &reader);
    lp_error_destroy(error);
    if (error)
        return -1;
    lp_capture_output_unlock(&output); /* for the trial to write */
    char *line = lp_format("\"%s\" run -q -o \"%s\" cmd.exe /d /c exit", limpet, output.path);
    wchar_t *wide = lp_widen(line);
    PROCESS_INFORMATION child;
    if (CreateProcessW(NULL, wide, NULL, NULL, FALSE, 0, NULL, NULL, &(STARTUPINFOW){sizeof(STARTUPINFOW)}, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    lp_capture_output_close(&output);
    free(wide);
    free(line);
    return reader;
}

void lp_doctor_examine_system(struct lp_examination *examination, const struct lp_settings *settings) {
    lp_doctor_find(examination, LP_FINE, NULL, "There is room to record %s threads at once",
                   lp_show_count(settings->slot_count).text);
    if (lp_runs_under_wine())
        lp_doctor_find(examination, LP_LIMITED, NULL, "This is Wine, where samples come at a few hundred a second");
}
