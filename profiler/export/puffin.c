#include "profiler/export/puffin.h"

#include "profiler/feed/puffin/slicer.h"
#include "profiler/feed/subject.h"

struct file {
    struct lp_puffin_export *job;
    FILE *out;
};

static void write_frame(void *context, const struct lp_buffer *frame) {
    struct file *file = context;
    if (file->job->frame_count++ == 0 && (file->out = file->job->open(file->job->context)))
        fputs("PUF0", file->out);
    if (file->out)
        fwrite(frame->bytes, 1, frame->size, file->out);
}

struct lp_error *lp_export_puffin(struct lp_puffin_export *job, int capture, const char *name) {
    struct lp_catalog catalog;
    struct lp_puffin_slicer slicer;
    struct lp_follower *follower;
    lp_catalog_init(&catalog);
    lp_puffin_slicer_init(&slicer, &catalog, job->options, write_frame, &(struct file){job});
    struct lp_outlet outlet = {{&slicer.sink}, 1};
    struct lp_error *error = lp_follower_create(capture, name, job->options->symbols, &catalog, &outlet, &follower);
    if (!error) {
        lp_follower_stop_waiting(follower);
        slicer.process = lp_choose_subject(&catalog, &job->options->selection, false);
        while (!slicer.is_over && lp_follower_step(follower) == LP_FOLLOWER_READ)
            continue;
        lp_puffin_slicer_finish(&slicer);
    }
    lp_follower_destroy(follower);
    lp_puffin_slicer_deinit(&slicer);
    lp_catalog_deinit(&catalog);
    return error;
}
