#include "symbolizer/trouble.h"

#include "base/memory.h"

void lp_trouble_note(struct lp_trouble *trouble, const char *format, ...) {
    if (trouble->message)
        return;
    va_list arguments;
    va_start(arguments, format);
    trouble->message = lp_vformat(format, arguments);
    va_end(arguments);
}
