#include "cli/output_file.h"

#include <errno.h>
#include <string.h>

#include "base/os.h"

struct lp_error *lp_output_file_check(const struct lp_output_file *output, const struct lp_arguments *arguments) {
    LP_VECTOR_EACH (path, &arguments->operands)
        if (output->path && lp_os_is_same_file(output->path, *path))
            return lp_errorf("%s is the capture itself; choose another file", output->path);
    return NULL;
}

FILE *lp_output_file_open(void *context) {
    struct lp_output_file *output = context;
    output->file = output->path ? fopen(output->path, "wb") : stdout;
    output->error = output->file ? 0 : errno;
    return output->file;
}

struct lp_error *lp_output_file_close(struct lp_output_file *output, struct lp_error *earlier) {
    if (output->path && output->file && (ferror(output->file) | fclose(output->file)))
        output->error = errno;
    return earlier || !output->error
               ? earlier
               : lp_errorf("cannot write %s: %s; choose another file", output->path, strerror(output->error));
}
