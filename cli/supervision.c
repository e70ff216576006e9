#include "cli/supervision.h"

#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output_file.h"

struct lp_error *lp_supervision_open_output(struct lp_supervision *supervision, const char *program, uint32_t pid,
                                            struct lp_capture_output *ret) {
    if (!supervision->options->output)
        return lp_capture_output_open_nameless(ret, &supervision->capture);
    char *path = lp_output_path(supervision->options->output, program, pid);
    struct lp_error *error;
    if (supervision->goes_on && lp_capture_path_is_stream(path))
        error = lp_errorf("the capture is read again, and %s is no ordinary file; choose another with -o", path);
    else if (supervision->goes_on || supervision->options->has_own_output)
        error = lp_open_for_capture(ret, path);
    else
        error = lp_open_for_default_capture(ret, path);
    free(path);
    return error;
}

bool lp_supervision_needs_descriptor(const struct lp_supervision *supervision, int fd) {
    for (char *const *word = lp_own_arguments(); supervision->goes_on && *word && strcmp(*word, "--") != 0; word++) {
        const char *equals = strncmp(*word, "--", 2) == 0 ? strchr(*word, '=') : NULL;
        const char *value = equals ? equals + 1 : *word;
        bool names_stdout = strcmp(value, "-") == 0 || strcmp(*word, "--json") == 0;
        if (names_stdout ? fd == STDOUT_FILENO : lp_path_leads_to(value, fd))
            return true;
    }
    return false;
}
