#include "profiler/capture/recovery.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"

static const char SUFFIX[] = ".limpet";

/* Returns 0 or an errno value. */
static int copy_content(int from, int to) {
    enum {
        CHUNK_SIZE = 1 << 20
    };
    uint64_t size = lp_capture_file_size(from);
    struct lp_disk_space space;
    if (lp_disk_space_of(to, &space) && size > lp_disk_usable(space))
        return ENOSPC;
    char *chunk = lp_allocate(CHUNK_SIZE, 1);
    int error = 0;
    for (uint64_t done = 0; done < size && !error;) {
        size_t got = lp_os_read_at(from, chunk, CHUNK_SIZE, done);
        error = got ? lp_os_write_all(to, chunk, got) : EIO;
        done += got;
    }
    free(chunk);
    return error;
}

/* Returns 0 or an errno value. The output then stands for the copy. */
static int copy_to(struct lp_capture_output *output, const char *path) {
    struct lp_capture_output copy;
    int error = lp_capture_output_create(&copy, path);
    if (error)
        return error;
    error = copy_content(output->fd, copy.fd);
    if (error) {
        lp_capture_output_abandon(&copy);
        lp_capture_output_close(&copy);
        return error;
    }
    lp_capture_output_close(output);
    *output = copy;
    return 0;
}

/* Tries NAME.recovered.limpet, NAME.recovered-2.limpet and so on. */
static int copy_beside(struct lp_capture_output *output, const char *path) {
    int stem = (int)(strlen(path) - (lp_glob_matches("*.limpet", path) ? strlen(SUFFIX) : 0));
    int error = EEXIST;
    for (unsigned number = 1; error == EEXIST; number++) {
        char *name = number == 1 ? lp_format("%.*s.recovered%s", stem, path, SUFFIX)
                                 : lp_format("%.*s.recovered-%u%s", stem, path, number, SUFFIX);
        error = copy_to(output, name);
        free(name);
    }
    return error;
}

static int copy_to_temporary_folder(struct lp_capture_output *output, const char *name) {
    char *folder = lp_capture_temporary_folder(), *path = lp_format("%s/%s", folder, name);
    int error = copy_beside(output, path);
    free(path);
    free(folder);
    return error;
}

static char *restore(struct lp_capture_output *output) {
    char *name = lp_strdup(output->path), *path = lp_strdup(output->real_path), *message;
    int error = copy_to(output, path);
    const char *fate = error == EEXIST ? "replaced" : "deleted";
    if (!error)
        message = lp_format("%s was deleted during the run, and has been written again", name);
    else if (copy_beside(output, path) == 0 || (error = copy_to_temporary_folder(output, lp_path_name(path))) == 0)
        message = lp_format("%s was %s during the run; the capture is in %s", name, fate, output->path);
    else
        message = lp_format("%s was %s during the run, and is lost, as no copy could be written: %s", name, fate,
                            strerror(error));
    if (!lp_capture_output_is_in_place(output)) {
        free(output->real_path);
        output->real_path = NULL;
    }
    free(path);
    free(name);
    return message;
}

char *lp_capture_recover(struct lp_capture_output *output) {
    if (lp_capture_output_is_in_place(output))
        return NULL;
    char *moved_to = lp_capture_output_find_path(output);
    if (!moved_to)
        return restore(output);
    char *message = lp_format("%s was moved during the run; the capture is in %s", output->path, moved_to);
    free(output->path);
    free(output->real_path);
    output->path = moved_to;
    output->real_path = lp_strdup(moved_to);
    return message;
}

char *lp_capture_describe_overwrite(const struct lp_capture_output *output) {
    return lp_format("%s was replaced during the run by writing over it, so the capture is lost", output->path);
}
