#include "profiler/check/masked_names.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/event/secrets.h"

static const char ELLIPSIS[] = "…", HASH_GLOB[] = "*…* (???????\?)";

enum {
    HASH_LENGTH = sizeof " (01234567)" - 1
};

/* A long name has lost its middle, and ends in a hash. Gives the parts on each side, which the caller frees. */
static bool split_shortened(const char *stem, char **head, char **tail) {
    if (!lp_glob_matches(HASH_GLOB, stem))
        return false;
    const char *gap = strstr(stem, ELLIPSIS), *rest = gap + strlen(ELLIPSIS);
    *head = lp_memdup(stem, (size_t)(gap - stem));
    *tail = lp_memdup(rest, strlen(rest) - HASH_LENGTH);
    return true;
}

/* The gap may have taken the @ by which a URL's password is known. */
static char *mask_head(const char *head) {
    const char *space = strrchr(head, ' '), *url = strstr(space ? space : head, "://");
    bool is_cut_url = url && strchr(url + 3, ':') && !strpbrk(url + 3, "/@");
    char *text = lp_format("%s%s", head, is_cut_url ? "@" : ""), *masked = lp_mask_text(text);
    if (is_cut_url && lp_glob_matches("*@", masked))
        masked[strlen(masked) - 1] = '\0';
    free(text);
    return masked;
}

char *lp_mask_stem(const char *stem) {
    char *head, *tail;
    if (!split_shortened(stem, &head, &tail))
        return lp_mask_text(stem);
    char *masked_head = mask_head(head), *masked_tail = lp_mask_text(tail);
    bool gap_is_in_secret = strcmp(masked_head, head) != 0 && lp_glob_matches("*\\*\\*\\*", masked_head);
    char *result =
        lp_format("%s%s%s%s", masked_head, ELLIPSIS, masked_tail + (gap_is_in_secret ? strcspn(masked_tail, " ") : 0),
                  stem + strlen(stem) - HASH_LENGTH);
    free(masked_tail);
    free(masked_head);
    free(tail);
    free(head);
    return result;
}

/* The gap may have taken the name of a secret, and left the end of its value. */
char *lp_baseline_name_to_show(const char *name) {
    const char *gap = strstr(name, ELLIPSIS);
    if (!gap || !lp_glob_matches("*…* (???????\?)*", name))
        return lp_strdup(name);
    const char *rest = gap + strlen(ELLIPSIS);
    return lp_format("%.*s%s", (int)(rest - name), name, rest + strcspn(rest, " "));
}

/* A secret may have spaces, but not one before an option or behind a mask. */
static bool ends_secret(const char *text, size_t at) {
    size_t length = strlen(LP_MASK);
    bool follows_mask = at >= length && strncmp(text + at - length, LP_MASK, length) == 0;
    return text[at] == ' ' && (text[at + 1] == '-' || follows_mask);
}

/* Whether the text is the name with something in place of each mask. With `is_start`, the name may go on. */
static bool fits(const char *name, const char *text, bool is_start) {
    size_t length = strlen(text);
    bool *can_end_at = lp_allocate(length + 1, sizeof *can_end_at), has_ended = false;
    can_end_at[0] = true;
    while (*name && !(has_ended = is_start && can_end_at[length])) {
        bool is_mask = strncmp(name, LP_MASK, strlen(LP_MASK)) == 0;
        if (is_mask) {
            for (size_t i = 0; i < length; i++)
                can_end_at[i + 1] |= can_end_at[i] && !ends_secret(text, i);
        } else {
            for (size_t i = length; i > 0; i--)
                can_end_at[i] = can_end_at[i - 1] && text[i - 1] == *name;
            can_end_at[0] = false;
        }
        name += is_mask ? strlen(LP_MASK) : 1;
    }
    has_ended |= can_end_at[length];
    free(can_end_at);
    return has_ended;
}

static bool fits_end(const char *name, const char *text) {
    for (;; name++) {
        if ((*name == *text || *name == *LP_MASK) && fits(name, text, false))
            return true;
        if (!*name)
            return false;
    }
}

bool lp_stem_fits(const char *full_name, const char *stem) {
    char *head, *tail;
    if (strncmp(full_name, stem, strcspn(full_name, " ")) != 0)
        return false;
    if (!split_shortened(stem, &head, &tail))
        return fits(full_name, stem, false);
    bool is_fit = fits(full_name, head, true) && fits_end(full_name, tail);
    free(tail);
    free(head);
    return is_fit;
}
