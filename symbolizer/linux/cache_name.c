/* The name is the build id, and a hash of all else that the answers depend on: the binary may have been stripped or
 * renamed, its debug file may come and go, and another limpet may give other answers. */
#include "symbolizer/linux/cache_name.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/cache.h"
#include "base/linux/files.h"
#include "base/memory.h"
#include "base/text.h"

/* Less is read as quickly as its entry would be. */
enum {
    LEAST_WORTH_CACHING = 256 * 1024
};

static struct stat own_status;

static void look_at_self(void) {
    stat("/proc/self/exe", &own_status);
}

static void put_stamp(struct lp_buffer *out, const struct stat *status) {
    lp_buffer_put_varint(out, status->st_ino);
    lp_buffer_put_varint(out, (uint64_t)status->st_size);
    lp_buffer_put_varint(out, lp_modified_at(status));
}

bool lp_may_be_cached(const struct lp_elf *binary) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_at_self);
    /* A deleted file is never met again. */
    return binary->build_id.size > 0 && binary->status.st_nlink > 0 && own_status.st_ino && lp_cache_is_on() &&
           lp_elf_is_unchanged(binary);
}

char *lp_cache_name_of(const struct lp_debug_search *search, const struct lp_elf *debug_file) {
    const struct lp_elf *binary = search->binary;
    if (binary->status.st_size + (debug_file ? debug_file->status.st_size : 0) < LEAST_WORTH_CACHING)
        return NULL;
    struct lp_buffer facts = {0};
    put_stamp(&facts, &own_status);
    put_stamp(&facts, &binary->status);
    put_stamp(&facts, debug_file ? &debug_file->status : &binary->status);
    LP_VECTOR_EACH (folder, &search->options->debug_dirs) /* which may have split units */
        lp_buffer_put_sized(&facts, *folder, strlen(*folder));
    lp_buffer_put_text(&facts, lp_path_name(binary->path));
    char hex[LP_BUILD_ID_HEX_SIZE];
    lp_build_id_hex(&binary->build_id, hex);
    char *name = lp_format("%s-%016" PRIx64, hex, (uint64_t)XXH3_64bits(facts.bytes, facts.size));
    lp_buffer_deinit(&facts);
    return name;
}
