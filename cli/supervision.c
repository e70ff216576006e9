#include "cli/supervision.h"

#include "cli/output_file.h"

struct lp_error *lp_supervision_open_output(struct lp_supervision *supervision, const char *program, uint32_t pid,
                                            struct lp_capture_output *ret) {
    if (!supervision->options->output)
        return lp_capture_output_open_nameless(ret, &supervision->capture);
    char *path = lp_output_path(supervision->options->output, program, pid);
    struct lp_error *error =
        supervision->goes_on && lp_capture_path_is_stream(path)
            ? lp_errorf("the capture is read again, and %s is no ordinary file; choose another with -o", path)
            : lp_open_for_capture(ret, path);
    free(path);
    return error;
}
