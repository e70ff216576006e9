#include "cli/output_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/commands.h"
#include "profiler/capture/block.h"

bool lp_is_capture(const char *path) {
    int fd;
    if (!lp_os_has_content(path))
        return false;
    struct lp_error *error = lp_capture_file_open(path, &fd);
    if (error) {
        lp_error_destroy(error);
        return false;
    }
    bool is_capture = lp_has_signature(fd);
    close(fd);
    return is_capture;
}

struct lp_error *lp_spare_capture(const char *path) {
    return lp_is_capture(path) ? lp_errorf("%s is a capture, and would be lost; write to another file", path) : NULL;
}

struct lp_error *lp_open_for_capture(struct lp_capture_output *output, const char *path) {
    bool is_other = lp_os_has_content(path) && !lp_glob_matches("*.limpet", path) && !lp_is_capture(path);
    return is_other ? lp_errorf("%s is no capture, and would be lost; remove it, or choose another file with -o", path)
                    : lp_capture_output_open(output, path);
}

struct lp_error *lp_open_for_default_capture(struct lp_capture_output *output, const char *name) {
    int cause = lp_os_try_writing(name);
    if (cause != EROFS && cause != EACCES && cause != ENOENT)
        return lp_open_for_capture(output, name);
    char *folder = lp_capture_temporary_folder(), *path = lp_format("%s/%s", folder, name);
    struct lp_error *error = NULL;
    int reader;
    if (lp_capture_output_create(output, path) == 0) {
        lp_say("cannot write to the working folder (%s), so the capture is %s", strerror(cause), path);
    } else if (!(error = lp_capture_output_open_nameless(output, &reader))) {
        lp_warn("cannot write %s or %s, so the capture is not kept; choose a file with -o", name, path);
        close(reader);
    }
    free(path);
    free(folder);
    return error;
}

bool lp_output_is_stdout(const struct lp_output_file *output) {
    return !output->path || strcmp(output->path, "-") == 0;
}

struct lp_error *lp_output_file_prepare(struct lp_output_file *output, const struct lp_arguments *arguments) {
    output->captures = (struct lp_originals){arguments->operands.items, arguments->operands.count};
    if (lp_output_is_stdout(output))
        return NULL;
    LP_VECTOR_EACH (path, &arguments->operands)
        if (lp_os_is_same_file(output->path, *path))
            return lp_errorf("%s is the capture itself; choose another file", output->path);
    return lp_spare_capture(output->path);
}

static FILE *open_stream(const struct lp_output_file *output) {
    int fd = lp_derived_file_open(output->path, output->captures);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "wb");
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

FILE *lp_output_file_open(void *context) {
    struct lp_output_file *output = context;
    output->file = lp_output_is_stdout(output) ? stdout : open_stream(output);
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
