#include "base/error.h"

#include <stdlib.h>

#include "base/memory.h"

struct lp_error *lp_errorf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = lp_vformat(format, arguments);
    va_end(arguments);

    struct lp_error *error = LP_NEW(struct lp_error);
    error->message = message;
    return error;
}

void lp_error_destroy(struct lp_error *error) {
    if (!error)
        return;
    free(error->message);
    free(error);
}
