#include "cli/output_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "profiler/capture/block.h"
#include "profiler/capture/file.h"

struct lp_error *lp_spare_capture(const char *path) {
    int fd;
    if (!lp_os_has_content(path))
        return NULL;
    struct lp_error *error = lp_capture_file_open(path, &fd);
    if (error) {
        lp_error_destroy(error);
        return NULL;
    }
    bool is_capture = lp_has_signature(fd);
    close(fd);
    return is_capture ? lp_errorf("%s is a capture, and would be lost; write to another file", path) : NULL;
}

bool lp_output_is_stdout(const struct lp_output_file *output) {
    return !output->path || strcmp(output->path, "-") == 0;
}

struct lp_error *lp_output_file_check(const struct lp_output_file *output, const struct lp_arguments *arguments) {
    if (lp_output_is_stdout(output))
        return NULL;
    LP_VECTOR_EACH (path, &arguments->operands)
        if (lp_os_is_same_file(output->path, *path))
            return lp_errorf("%s is the capture itself; choose another file", output->path);
    return lp_spare_capture(output->path);
}

FILE *lp_output_file_open(void *context) {
    struct lp_output_file *output = context;
    output->file = lp_output_is_stdout(output) ? stdout : fopen(output->path, "wb");
    output->error = output->file ? 0 : errno;
    return output->file;
}

struct lp_error *lp_output_file_close(struct lp_output_file *output, struct lp_error *earlier) {
    if (output->file && output->file != stdout && (ferror(output->file) | fclose(output->file)))
        output->error = errno;
    return earlier || !output->error
               ? earlier
               : lp_errorf("cannot write %s: %s; choose another file", output->path, strerror(output->error));
}
